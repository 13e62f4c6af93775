# Model-labelled. Each form has one made-up secret between « and »: a literal, or an alphabet and a length.
# The held-out set: it was written after the rules were frozen. Only "ntfy" has informed a rule.
# Command lines
mattermost: mmctl user create --username lena --password «Chat-Room-77» --system-admin
synapse: register_new_matrix_user -u bot -p «matrixbot1» -a -c homeserver.yaml
superset: superset fab create-admin --username admin --password «dashboards»
cockroach: cockroach sql --url 'postgresql://maxroach:«alnum 22»@free-tier.acme.test:26257/defaultdb'
snowsql: SNOWSQL_PWD='«Ski!Slope88»' snowsql -a xy123 -u loader
mssql container: docker run -e ACCEPT_EULA=Y -e 'MSSQL_SA_PASSWORD=«Str0ng(!)Pwd»' mssql/server
valkey: valkey-cli -u redis://default:«alnum 32»@cache.acme.test:6379 info
rancher: rancher login https://rancher.acme.test -t token-x7k2p:«lower 40»
sonar: sonar-scanner -Dsonar.login=«hex 40» -Dsonar.projectKey=shop
jfrog: jf c add main --url=https://acme.jfrog.io --access-token=«alnum 64»
conan: conan remote login internal builder -p «C0nanPkg»
choco: choco apikey -k «3b9e1f52-6c07-4da8-91b4-e75a20c8f6d3» -s https://push.acme.test
gem: gem sources --add https://«alnum 20»@gem.fury.io/acme/
zerotier: 'curl -H "X-ZT1-Auth: «lower 24»" localhost:9993/status'
openconnect: echo '«Vpn@Home2026»' | openconnect -u jo --passwd-on-stdin vpn.acme.test
rdesktop: rdesktop -u Administrator -p '«Serv3r!Room»' 10.0.0.21
ncftp: ncftpput -u site -p «uploadme» ftp.acme.test /www index.html
autossh: sshpass -p «raspberrypie» ssh-copy-id pi@octopi.local
mutool: mutool clean -p «statement04» bank.pdf plain.pdf
ansible vault: echo '«vaultdoor-3»' > .vault_pass && ansible-vault view prod.yml
pulumi: pulumi config set --secret dbPassword «Plum&Pear19»
dokku: dokku config:set api JWT_SIGNING_KEY=«hex 64»
railway: railway variables --set "POSTMARK_SERVER_TOKEN=«9d4b7a10-2e6f-4c83-b059-7f1e3a8c62d4»"
dotnet secrets: dotnet user-secrets set "Smtp:Password" "«mailroom5»"
git config: git config --global github.token «hex 40»
esptool: python espota.py -i 10.0.0.77 -a «otaupdate» -f firmware.bin
bitcoin: bitcoin-cli -rpcuser=node -rpcpassword=«alnum 20» getblockcount
obs: obs-cmd --websocket obsws://localhost:4455/«alnum 16» scene switch Main
transmission: transmission-remote -n 'media:«seedbox42»' -l
active directory: Set-ADAccountPassword jo -Reset -NewPassword (ConvertTo-SecureString '«Autumn#Leaf3»' -AsPlainText -Force)
own script: node scripts/reset-login.js owner «Pelican-4-Dock»
smoke test: ./smoke.sh https://staging.acme.test «alnum 32»
curl multipart: curl -F user=bot -F pass=«alnum 10» https://wiki.acme.test/login
ntfy: curl -u :tk_«lower 29» -d done ntfy.acme.test/builds
pushover: curl -s --form-string "token=«alnum 30»" https://api.pushover.net/1/messages.json
# Environment variables
paperless: PAPERLESS_ADMIN_PASSWORD=«scanitall»
authentik: AUTHENTIK_BOOTSTRAP_TOKEN=«alnum 40»
cloudinary: CLOUDINARY_URL=cloudinary://4815162342:«alnum 27»@acme
couchdb: "    COUCHDB_PASSWORD: «relaxnow»"
wireguard UI: WG_ADMIN_PW=«Tunnel.Vision1»
tmdb: TMDB=«hex 32»
german name: DB_PASSWORT=«sonnenblume»
rabbit cookie: RABBITMQ_ERLANG_COOKIE=«SWQOKODSQALRPCLNMEQG»
csh: setenv LM_PASSWD «flexlm99»
github output: echo "deploy_token=«alnum 26»" >> $GITHUB_OUTPUT
lark: FEISHU_APP_SECRET=«alnum 32»
upstash: UPSTASH_REDIS_REST_TOKEN="«alnum 52»"
# Configuration files
telegraf: "[[outputs.influxdb_v2]]\n  token = \"«alnum 44»==\""
logstash: elasticsearch { user => "logstash" password => "«shiplogs»" }
fluent bit: "    HTTP_User   fluent\n    HTTP_Passwd «Fl0wLogs»"
squid: cache_peer proxy.acme.test parent 3128 0 login=edge:«cachehit8»
dovecot: "info@acme.test:{PLAIN}«postbox21»::::::"
juniper: set system radius-server 10.0.0.4 secret "«r4diusKey»"
BGP: " neighbor 192.0.2.1 password «peering65001»"
network manager: "[wifi-security]\nkey-mgmt=wpa-psk\npsk=«kitchentable»"
unattend: <AdministratorPassword><Value>«Deploy!2026»</Value></AdministratorPassword>
sonarr: <ApiKey>«hex 32»</ApiKey>
shadowsocks: '{"server_port":8388,"password":"«crosswall»","method":"aes-256-gcm"}'
turn server: user=webrtc:«icebreaker7»
play framework: play.http.secret.key="«symbols 32»"
erlang: '{default_pass, <<"«bunnyhop»">>}'
sublime SFTP: '"host": "acme.test", "user": "web", "password": "«W3b$ite»",'
registry file: '"DefaultPassword"="«kioskmode»"'
kustomize: "secretGenerator:\n- name: mail\n  literals:\n  - smtp-password=«letterbox»"
serverless: "environment:\n  ADYEN_HMAC: «hex 64»"
notes table: "| Service | User | Password |\n|---|---|---|\n| Portainer | admin | «whale-watch-12» |"
# Source code
pika: credentials = pika.PlainCredentials('worker', '«queueup»')
paho: client.username_pw_set("sensor", "«m0squitt0»")
imaplib: M.login(USER, '«lower 16»')
fernet: f = Fernet(b'«alnum 43»=')
ldap3: conn = Connection(server, 'cn=reader,dc=acme', '«Dir3ctory!»', auto_bind=True)
zipfile: archive.extractall(pwd=b"«unzipme»")
pytest: resp = client.post("/login", data=dict(user="qa", password="«Qa-pass-01»"))
axios: "axios.get(url, { headers: { apikey: '«alnum 24»' } })"
btoa: const basic = btoa('reports:«Quart3rly»');
puppeteer: await page.type('#pwd', '«shopper2025»');
jedis: jedis.auth("«cachemoney»");
c sharp: var key = Encoding.UTF8.GetBytes("«ThisIsOurJwtSigningKey2026»");
go basic: req.SetBasicAuth("metrics", "«scrape-me»")
rust: let pool = MySqlPool::connect("mysql://game:«f3rris»@localhost/scores").await?;
ruby: Stripe.api_key = '«alnum 32»'
matlab: conn = database('lab', 'analyst', '«Matrix#41»');
SQL extension: SELECT pgp_sym_encrypt(ssn, '«columnkey9»') FROM people;
# Output and logs
gitlab: "# WARNING: This value is valid for 24 hours\nPassword: «alnum 43»="
code-server: "bind-addr: 127.0.0.1:8080\nauth: password\npassword: «hex 24»"
filebrowser: "User 'admin' initialized with randomly generated password: «alnum 16»"
vault unseal: "Unseal Key 1: «alnum 44»"
access log: '10.0.0.9 - - "GET /api/states?api_password=«homeauto» HTTP/1.1" 401'
git error: "fatal: Authentication failed for 'https://jo:«Gitl4b!pw»@git.acme.test/a.git/'"
diff: "-SMTP_PASS=\n+SMTP_PASS=«outgoing6»"
# Prose
database: db user is shop, password «cornflakes», port 5433
try again: wrong one, use «Lantern$58»
phone: my ssh passphrase is «seven blue otters» if it asks
token paste: new token «alnum 40» (old one expired)
slash pair: grafana is at :3000 (admin/«panels123»)
Dutch: inloggen kan met beheer en wachtwoord «Fiets2025!»
Polish: hasło to «Zubr1410», login ten sam
Portuguese: troquei a senha pra «cafezinho10»
Russian: вот ключ от апи «hex 32»
Chinese: 账号 test01 密码 «abc123456»，你登录试试
