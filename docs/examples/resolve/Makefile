TARGET := ../sops/prod
OUT := resolved/prod
DEPFILE := .build/prod.d

# A fresh clone has OUT but no depfile, so Make cannot tell whether OUT is up to date.
$(OUT)/kustomization.yaml: $(if $(wildcard $(DEPFILE)),,always)
	kgen resolve $(TARGET) -o $(OUT) --depfile $(DEPFILE)

.PHONY: always
-include $(DEPFILE)
