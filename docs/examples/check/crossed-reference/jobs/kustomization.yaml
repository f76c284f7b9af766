resources:
- ../web
namePrefix: jobs-
