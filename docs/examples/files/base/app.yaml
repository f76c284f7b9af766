# Settings of the shop.
log:
  level: debug
  format: json
port: 8080
