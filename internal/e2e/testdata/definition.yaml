apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: $PLURAL.$GROUP
spec:
  group: $GROUP
  scope: Namespaced
  names: {kind: $KIND, plural: $PLURAL}
  versions:
  - name: $VERSION
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
