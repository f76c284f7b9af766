apiVersion: v1
kind: Secret
metadata:
    name: login
stringData:
    password: ENC[AES256_GCM,data:H/Ufe5WpzeoPGagksDa4,iv:deovUzYYR1EN/1TOQw1bQJriNlE1cTzybSS4T9EDxfc=,tag:suHJ6fJ9tHlDiKSm0YM57w==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBuYm5GU2RteG5sRWx0RUps
            NFRldzgxUFBRa0l1cnQyVmRHcGJLUjNuRjMwCk9wMVdQRVpHWjM0aHVWU056cHZ3
            YW9FSWZvRUZ3a2YxRTNJWlRBdVVyRDgKLS0tIGwzbXpZOUl0Rm52RVVydDUvL0wx
            b29zOW1LK0dMcVlLSy9kbUNWNGl4N00K0GMHRlfVElBbBcrNPMc7o823QSPAs8/1
            W/AtRivWJcdJMYEI/MNrJbhmr6fuhTJ/1hAELbCtEzaLLS1MjVOEwA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1pzpe98l3ggsf52px65j3ltfxn9cqtuaxd3s0ymqp2sqn2t2g0q2s55n3dr
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T12:02:33Z"
    mac: ENC[AES256_GCM,data:qzOyn4FpwjWo2dMQDu51R874PVEKXQKBX1rCP0P0+RwVwL6nRklAh2F14xtSgkOe0LXze6J0h/aq57HSMtNeYELFia/opBEQEs7RIjAQQGlfKoEarB/WCyXkCIel8nuO513/p7LQqeY30YM8jOm5+32u+6iuQsJlyuHp5tP4E9Y=,iv:E83/yP3KtqrUgSjp+Mqg85I16hva6MacJy3u4jWWGaQ=,tag:/HRhGwoAv+FlX+8Bo22DVw==,type:str]
    version: 3.13.1
