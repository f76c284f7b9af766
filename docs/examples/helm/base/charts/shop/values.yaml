size: small
color: grey
