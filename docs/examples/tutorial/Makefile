ENV := dev

.build/$(ENV)/kustomization.yaml:
	kgen prepare envs/$(ENV) -o .build/$(ENV) --depfile .build/$(ENV).d

.PHONY: deploy
deploy: .build/$(ENV)/kustomization.yaml
	kubectl apply -k .build/$(ENV)

-include .build/$(ENV).d
