TARGET := ../diamond/both
KGEN_FLAGS :=

.build/app/kustomization.yaml:
	kgen prepare $(KGEN_FLAGS) $(TARGET) -o .build/app --depfile .build/app.d

.PHONY: deploy
deploy: .build/app/kustomization.yaml
	kubectl apply -k .build/app

-include .build/app.d
