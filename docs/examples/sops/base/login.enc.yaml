apiVersion: v1
kind: Secret
metadata:
    name: login
stringData:
    password: ENC[AES256_GCM,data:sjbnhZW8DFQ7B19o,iv:gseRtUahfLVtVxj5LNsmxQ6h+HJ7rPN7/XXXYxn00/4=,tag:LBsaNHnFRiZt/gC4h/pj0A==,type:str]
sops:
    age:
        - recipient: age1kjwc0qtv62f343s36sg73ky8kuefu7a5ua06l3vsljqa28r9p45stw0rdw
          enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBhSDNwS210alF3QlhDWncw
            T1l6MTRKSCt3cHM4YytzaGNNbndLTURYdmkwCllyTmR1bVJ6VmVXc0wyNHhWbjYy
            cENzb1BJU3BBRHB2M3RXMTNTZ0N2SVEKLS0tIE1iUzVmVDlYa2dzV1lGRWZrQjVO
            Rll1THdzOVhVUWtvamMyVGR4TGp6dk0KhWyS1/TCZccOhNh7JYBhyhLkDZSqatvi
            lGYoKWVWBWFljVDKcWSlyRO+v86BLU+B5bFFWIo2qeOu7zaA/6To9Q==
            -----END AGE ENCRYPTED FILE-----
    lastmodified: "2026-12-25T12:02:33Z"
    mac: ENC[AES256_GCM,data:lPvdypZ4vxoCwQCn3OECi4HxJ3VTy9ALlrQDgM456Qm0Zwch3MccMel8UgK1oxyeSIKJ9Hy27NVrr6KCQhLm/sogy3jz2W+Dc5rjURmDGGODYaLNeFtKlyeOa0uJLRhOEX9hsFQthetz3++HFLRozEJWODO+TkwCJegdJqW66Ng=,iv:ilX9E+mZLqemF9RX/QYMhZQGFWyWkFyW1kkdFPZ7KT8=,tag:TFy1igvL0M1SBJ+lGa/Vzg==,type:str]
    encrypted_regex: ^(data|stringData)$
    version: 3.12.2
