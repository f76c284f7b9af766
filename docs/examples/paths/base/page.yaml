apiVersion: example.com/v1
kind: PageRenderer
metadata:
  name: page
template: page.tmpl
values: values.txt
