resources:
- ../app
- ../large
