# Model-labelled. Each form has one made-up secret between « and »: a literal, or an alphabet and a length.
# The development set: the rules are tuned on it.
# Command lines
docker login: docker login registry.acme.test -u ci-bot -p «symbols 12»
podman login, option first: podman login -p '«blue horse lamp»' -u dev quay.io
helm repo add: helm repo add internal https://charts.acme.test --username ci --password «alnum 14»
az service principal: az login --service-principal -u 1f0c -p «symbols 18» --tenant acme
kubectl literal: kubectl create secret generic db --from-literal=password=«lower 11»
kubectl registry: kubectl create secret docker-registry reg --docker-password=«alnum 12» --docker-username=ci
mysqldump: mysqldump -h db1 -uroot -p«symbols 10» orders > orders.sql
psql variable: PGPASSWORD=«lower 9» psql -h db1 -U report
psql connection string: psql "host=db1 user=report password=«alnum 10» sslmode=require"
mongosh: mongosh --host db2 -u admin -p «lower 10» --authenticationDatabase admin
redis-cli: redis-cli -h cache -p 6380 --tls -a «hex 20» ping
sqlcmd: sqlcmd -S localhost -U sa -P '«Winter!Harbor7»' -Q "select 1"
clickhouse: clickhouse-client --user default --password «alnum 10» -q 'select 1'
influx: influx write -b metrics -t «hex 28» -f points.txt
zip: zip -r -P «lower 9» payslips.zip out/
7z: 7z x -p«alnum 10» archive.7z
qpdf: qpdf --decrypt --password=«digits 8» in.pdf out.pdf
gpg: gpg --batch --passphrase '«amber quiet river»' -c backup.tar
openssl: openssl pkcs12 -export -in a.pem -out a.p12 -passout pass:«lower 10»
keytool: keytool -list -keystore app.jks -storepass «lower 10»
sudo from echo: echo "«symbols 11»" | sudo -S systemctl restart nginx
sudo from here-string: sudo -S apt-get update <<< '«lower 10»'
chpasswd: echo 'deploy:«alnum 10»' | sudo chpasswd
sshpass: sshpass -p«alnum 9» scp build.tgz pi@10.0.0.4:/tmp
curl user: curl -sS --user "ops:«symbols 12»" https://ci.acme.test/api/json
curl form: curl -d 'username=ops&password=«alnum 10»' https://acme.test/login
wget: wget --ftp-user=drop --ftp-password=«lower 10» ftp://files.acme.test/a.csv
ldapsearch: ldapsearch -x -D cn=admin,dc=acme -w «lower 10» -b dc=acme
cifs mount: mount -t cifs //nas/share /mnt -o username=scan,password=«alnum 9»,vers=3.0
nmcli: nmcli dev wifi connect Office password «lower 12»
aws configure: aws configure set aws_secret_access_key «alnum 40»
npm config: npm config set //npm.acme.test/:_authToken «hex 32»
ngrok: ngrok config add-authtoken «alnum 28»
powershell: $p = ConvertTo-SecureString "«symbols 12»" -AsPlainText -Force
net use: 'net use Z: \\nas\share /user:ACME\scan «alnum 10»'
# Environment variables
suffixed password: DB_PASSWORD_PROD=«lower 12»
rails key base: SECRET_KEY_BASE=«hex 64»
bare PASS: PASS=«lower 8» ./deploy.sh
numbered token: export BOT_TOKEN_2="«hex 24»"
leading percent: SMTP_PASSWORD=«%9fKq2vLx»
leading angle bracket: ADMIN_PASSWORD='«<r7Tw!pz3»'
leading brace: export API_SECRET=«{k2Vd8nQ1s»
leading dollar: ROOT_PW='«$umm3rRa1n»'
powershell variable: $env:AZURE_CLIENT_SECRET = "«symbols 24»"
dockerfile: ENV MINIO_ROOT_PASSWORD «lower 12»
compose list: "    - RABBITMQ_DEFAULT_PASS=«lower 9»"
terraform variable: TF_VAR_db_password=«alnum 12» terraform apply
one-time password seed: TOTP_SEED=«base32 16»
sentry DSN: SENTRY_DSN=https://«hex 32»@o1.ingest.sentry.io/42
# Configuration files
ODBC string: Driver={ODBC Driver 18};Server=db1;Uid=app;Pwd=«symbols 10»;Encrypt=yes
maven settings: <server><id>nexus</id><username>ci</username><password>«lower 10»</password></server>
dotnet settings: <add key="SmtpPassword" value="«alnum 10»" />
spring properties: spring.datasource.password=«lower 10»
INI file: "[client]\nuser = backup\npassword = «lower 10»\nhost = db1"
YAML camel case: "grafana:\n  adminPassword: «lower 11»\n  replicas: 1"
kubernetes variable: "- name: DB_PASSWORD\n  value: «lower 10»"
TOML: signing_secret = "«hex 20»"
escaped JSON: '{"body": "{\"user\":\"ops\",\"password\":\"«lower 10»\"}"}'
docker config: '{"auths": {"registry.acme.test": {"auth": "«Y2k6bTRwbGVzeXJ1cDIx»"}}}'
netrc: machine api.acme.test login ops password «lower 10»
pgpass: db1.acme.test:5432:orders:report:«alnum 10»
redis.conf: requirepass «lower 12»
wireguard: PresharedKey = «alnum 43»=
wpa_supplicant: psk="«green tea kettle»"
# Source code
python argument: conn = connect(host="db1", user="app", passwd="«lower 9»")
python tuple: requests.get(url, auth=("ops", "«alnum 10»"))
python default: key = os.getenv("MAPS_API_KEY", "«hex 24»")
javascript fallback: const secret = process.env.JWT_SECRET || '«lower 14»';
php define: define('DB_PASSWORD', '«symbols 12»');
go constant: const webhookSecret string = "«hex 18»"
JDBC call: DriverManager.getConnection("jdbc:mysql://db1/shop", "root", "«alnum 10»");
SQL role: ALTER ROLE report PASSWORD '«lower 10»';
SQL user: CREATE USER 'app'@'%' IDENTIFIED BY '«symbols 11»';
browser test: await page.fill('#password', '«Maple!Syrup42»');
# URLs and headers
slash in URL password: postgresql://app:«k3/Vq9+xT/2m»@db1:5432/orders
at sign in URL password: amqps://worker:«r@bb1t#hole»@mq.acme.test/vhost
URL without user: redis://:«hex 16»@cache:6379/0
git remote: git remote set-url origin https://oauth2:«alnum 20»@gitlab.acme.test/a/b.git
query token: GET /v1/export?format=csv&access_token=«hex 20» HTTP/1.1
signed URL: https://acme.blob.core.windows.net/a/b.zip?sv=2024&sig=«alnum 26»%3D
bare authorization: "curl -H 'Authorization: «hex 40»' https://api.acme.test"
custom scheme: "Authorization: SSWS «alnum 22»"
API key header: 'curl -H "X-Api-Key: «hex 16»" https://api.acme.test'
vendor header: "DD-APPLICATION-KEY: «hex 40»"
set-cookie: "Set-Cookie: connect.sid=«alnum 24»; Path=/; HttpOnly"
# Prose
English statement: the wifi password is «lower 11», try again
English change: I changed the admin password to «Otter2Cloud» yesterday
English pair: use admin / «Tulip#88x» to log in to the dashboard
English key: here's my api key «hex 32», put it in the env file
markdown list: "- **Password:** `«lower 10»`"
German: Das Kennwort für den Router lautet «Birke!4711»
French: "mot de passe : «lower 10»"
Spanish: la contraseña del servidor es «Nube77azul»
Portuguese: "senha do banco: «alnum 10»"
Russian: "Пароль: «alnum 10»"
Chinese: 数据库密码是«alnum 10»，请连接
Japanese: パスワードは「«lower 9»」です
Korean: "비밀번호: «symbols 10»"
Turkish: "Şifre: «alnum 9»"
Italian: la chiave segreta è «hex 14»

# Command lines
docker login over two lines: "docker login ghcr.io \\\n  --username bot \\\n  --password «alnum 14»"
docker login from stdin: printf '%s' '«symbols 14»' | docker login -u bot --password-stdin
docker run variable: docker run -d -e MYSQL_ROOT_PASSWORD=«lower 9» -p 3306:3306 mysql:8
docker build argument: docker build --build-arg NPM_TOKEN=«hex 24» -t web .
openshift: oc login https://api.acme.test:6443 -u developer -p «lower 10»
kubectl token: kubectl --token=«alnum 24» get pods -A
helm set: helm upgrade db bitnami/postgresql --set auth.postgresPassword=«lower 11» -n data
argocd: argocd login cd.acme.test --username admin --password '«symbols 13»' --insecure
mariadb: mariadb -u wiki --password=«lower 9» wiki < dump.sql
mongodump: mongodump --uri="mongodb+srv://etl:«alnum 12»@c0.acme.test/app" --gzip
cassandra: cqlsh 10.0.0.7 -u cassandra -p «lower 10»
oracle: sqlplus -s hr/«alnum 9»@//db3:1521/XE @report.sql
mosquitto: mosquitto_pub -h broker -u sensor -P «lower 10» -t temp -m 21
rabbitmq: rabbitmqctl add_user orders «alnum 11»
minio alias: mc alias set store https://s3.acme.test backup «alnum 16»
unzip: unzip -q -P '«old oak door»' statements.zip -d out
rar: rar a -hp«alnum 10» photos.rar photos/
ssh-keygen: ssh-keygen -t ed25519 -N "«salt and cedar»" -f deploy_key
openssl encryption: openssl enc -aes-256-cbc -pbkdf2 -k «lower 11» -in a.sql -out a.enc
macOS keychain: security unlock-keychain -p «alnum 10» login.keychain
remote sudo: ssh pi@nas "echo «lower 9» | sudo -S -k apt upgrade"
htpasswd: htpasswd -bc .htpasswd guest «alnum 9»
smbclient: smbclient //nas/scans -U scan%«alnum 10» -c ls
remote desktop: xfreerdp /v:10.0.0.9 /u:admin /p:«symbols 11»
curl JSON body: curl -X POST localhost:8000/login -d '{"email":"qa","password":"«lower 10»"}'
curl key as user: "curl https://api.acme.test/v1/charges -u «hex 24»:"
ansible: ansible-playbook site.yml -e "ansible_become_pass=«lower 10»"
maven property: mvn sonar:sonar -Dsonar.token=«hex 40»
heroku: heroku config:set STRIPE_WEBHOOK_SECRET=«alnum 18» -a shop
github secret: gh secret set DEPLOY_KEY --body "«alnum 20»"
vault write: vault kv put secret/mail password=«lower 10» user=bot
twine: twine upload -u build -p «alnum 15» dist/*
windows user: net user kiosk «Sun5et!Bay» /add
wordpress: wp config create --dbname=blog --dbuser=blog --dbpass=«alnum 10»
git header: 'git -c http.extraHeader="Authorization: Basic «Ym90OnRpZGFsd2F2ZTk=»" fetch'
# Environment variables
staging suffix: REDIS_PASSWORD_STAGING="«lower 10»"
prefix only: PASSWORD_ADMIN=«lower 10»
mysql variable: MYSQL_PWD=«lower 9» mysqladmin status
sshpass variable: export SSHPASS=«alnum 9»
laravel key: APP_KEY=base64:«alnum 43»=
django key: DJANGO_SECRET_KEY='«k(2@x)v!8m+q#t5z&w»'
encryption key: N8N_ENCRYPTION_KEY=«lower 16»
passphrase: BORG_PASSPHRASE='«two grey herons»' borg create ::now ~
batch file: set "FTP_PASS=«alnum 9»"
fish shell: set -gx OPENWEATHER_API_KEY «hex 32»
systemd: Environment="GF_SECURITY_ADMIN_PASSWORD=«lower 10»"
compose default: "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-«lower 10»}"
percent and brace: DB_PASS=«%{u8!Lq2w»
wallet key: DEPLOYER_PRIVATE_KEY=0x«hex 64»
# Configuration files
ADO.NET string: Data Source=db;User ID=sa;Password=«symbols 11»;TrustServerCertificate=True
JDBC query: jdbc:postgresql://db1/app?user=app&password=«lower 10»&ssl=true
tomcat users: <user username="manager" password="«lower 10»" roles="admin"/>
SOAP header: <wsse:Password Type="PasswordText">«alnum 10»</wsse:Password>
property list: "<key>APIKey</key>\n<string>«hex 20»</string>"
gradle signing: storePassword "«lower 10»"
rails database: "production:\n  username: shop\n  password: «symbols 11»\n  pool: 5"
kubernetes secret: "data:\n  db-password: «bW9vbmxpZ2h0NDI=»"
home assistant: "mqtt_password: «lower 10» # rotated in May"
terraform: master_password = "«lower 12»"
rclone: "[nas]\ntype = sftp\npass = «alnum 27»"
pypirc: "username = build\npassword: «alnum 14»"
msmtp: "user bot\npassword «lower 16»\ntls on"
router: username admin privilege 15 secret «Gr4niteW»
JSON camel case: '{"refreshToken":"«hex 26»","expiresIn":3600}'
# Source code
python dictionary: "creds = {'user': 'etl', 'pwd': '«lower 9»'}"
python mail: server.login("bot@acme.test", "«lower 16»")
python environment: os.environ["COHERE_API_KEY"] = "«alnum 22»"
ruby hash: Net::SSH.start(host, 'deploy', :password => '«lower 10»')
java setter: dataSource.setPassword("«lower 10»");
c sharp credential: new NetworkCredential("scan", "«alnum 10»")
c macro: '#define WIFI_PASSWORD "«lower 12»"'
node mail: "auth: { user: 'bot', pass: '«lower 10»' },"
go DSN: sql.Open("mysql", "app:«alnum 10»@tcp(db1:3306)/shop")
SQL login: CREATE LOGIN etl WITH PASSWORD = '«symbols 12»';
# URLs, headers and logs
slashes in URL password: mongodb://root:«/Zk4/tt9Qp»@mongo:27017
proxy URL: https_proxy=http://jo:«symbols 10»@proxy.acme.test:3128
camera URL: ffplay rtsp://admin:«digits 6»@192.168.1.64/stream1
query key: https://api.acme.test/v2/geo?q=Bonn&apikey=«hex 16»
reset link: https://acme.test/reset#token=«alnum 20»
token scheme: "authorization: token «hex 40»"
gitlab header: 'curl --header "PRIVATE-TOKEN: «alnum 20»" https://git.acme.test/api/v4/projects'
header object: "headers={'Authorization': '«hex 32»'}"
proxy header: "Proxy-Authorization: Basic «am86cGViYmxlczEy»"
start-up log: "Using generated security password: «3f6c1e2a-9b7d-4c55-8e10-aa42d7c9f031»"
temporary password log: "A temporary password is generated for root@localhost: «symbols 12»"
# Prose
English abbreviation: user is deploy, pw «Fern88gully»
English instruction: ssh in as root with password «alnum 10» and check the disk
English token: The bot token is «alnum 24». Don't commit it.
table row: "| Password | «Lilac-204-x» |"
German 2: "Passwort: «lower 10»"
Dutch: mijn wachtwoord is «Tulp3nveld»
Polish: "hasło do bazy: «alnum 10»"
Chinese 2: 账号 admin 密码：«lower 9»
Ukrainian: пароль від сервера — «alnum 10»

# Command lines
registry login with sudo: sudo docker login -u=deploy -p=«alnum 12» harbor.acme.test
helm registry: helm registry login ghcr.io -u bot -p «lower 12»
azure SQL: az sql server create -n s1 -g rg --admin-user sa --admin-password «symbols 14»
AWS RDS: aws rds create-db-instance --master-username app --master-user-password «lower 12» --engine postgres
AWS parameter: aws ssm put-parameter --name /prod/db/password --type SecureString --value «alnum 14»
gcloud SQL: gcloud sql users set-password postgres --instance=main --password=«alnum 11»
kubectl exec: kubectl exec -it db-0 -- mysql -uapp -p'«symbols 11»' -e 'show tables'
kubeadm: kubeadm join 10.0.0.2:6443 --token «k3x9ab.7f2m0q8zt1c5v6wd»
compose exec: docker compose exec redis redis-cli -a «lower 11» flushall
redis server: redis-server --port 6379 --requirepass «lower 12»
pg_dump URL: pg_dump "postgres://backup:«alnum 13»@db1/app?sslmode=require" -Fc
mysqladmin: mysqladmin -u root password '«lower 10»'
neo4j: cypher-shell -a bolt://graph:7687 -u neo4j -p «lower 9» "MATCH (n) RETURN count(n)"
elasticsearch: curl -k -u elastic:«symbols 16» https://es:9200/_cat/indices
etcd: etcdctl --user=root:«alnum 10» get /config
subversion: svn checkout --username jo --password «lower 9» https://svn.acme.test/trunk
git clone: git clone https://jo:«hex 20»@bitbucket.org/acme/site.git
pip index: pip install -i https://ci:«alnum 12»@pypi.acme.test/simple acme-core
nuget: dotnet nuget push a.nupkg --api-key «alnum 20» --source internal
cargo: cargo login «alnum 35»
gitlab runner: gitlab-runner register --url https://git.acme.test --registration-token «alnum 20»
tailscale: tailscale up --authkey=«alnum 22»
restic: RESTIC_PASSWORD=«lower 13» restic -r /mnt/backup snapshots
zip with password option: zip --password «alnum 9» -j out.zip report.pdf
pdftk: pdftk in.pdf input_pw «digits 8» output out.pdf
jarsigner: jarsigner -keystore release.jks -storepass «alnum 10» app.aab upload
apksigner: apksigner sign --ks release.jks --ks-pass pass:«lower 10» app.apk
sudo with printf: printf '«symbols 10»\n' | sudo -S -p '' mount -a
passwd from stdin: echo «alnum 9» | passwd --stdin deploy
sshpass with rsync: sshpass -p '«lower 9»' rsync -az site/ web@10.0.0.3:/var/www
IPMI: ipmitool -I lanplus -H 10.0.0.50 -U ADMIN -P «alnum 10» power status
lftp: lftp -u web,«alnum 10» ftp.acme.test
wget HTTP: wget --http-user=jo --http-password='«symbols 10»' https://acme.test/a.iso
httpie: http -a jo:«lower 9» GET acme.test/api/me
expect script: 'expect "Password:"; send "«alnum 10»\r"'
# Environment variables
test suffix: E2E_USER_PASSWORD_TEST=«lower 10» npx playwright test
old secret: export SESSION_SECRET_OLD=«lower 15»
mail pass: MAIL_PASS='«wxkd plmq zrte hbvn»'
lower-case name: db_pass=«alnum 9»; ./migrate.sh
spaces around equals sign: LDAP_BIND_PW = «alnum 10»
make variable: DEPLOY_TOKEN ?= «hex 22»
access key: S3_SECRET_ACCESS_KEY_BACKUP=«alnum 20»
master key: MEILI_MASTER_KEY=«alnum 16»
rails master key: RAILS_MASTER_KEY=«hex 32»
salt: HASHIDS_SALT="«alnum 18»"
dotnet variable: ConnectionStrings__Default="Host=db;Username=app;Password=«lower 10»"
leading percent in quotes: API_TOKEN="«%3Fq81LmzT0»"
leading angle bracket unquoted: SA_PASSWORD=«<Zx4!vb72»
workflow variable: "env:\n  CODECOV_TOKEN: «1b7e44c0-52aa-4f0e-9d31-6c08be2a77f5»"
printenv output: "HOME=/root\nSMTP_AUTH_PASSWORD=«symbols 12»\nSHLVL=1"
# Configuration files
appsettings: '"Jwt": { "Issuer": "acme", "SigningKey": "«lower 20»" }'
service bus: Endpoint=sb://a.servicebus.windows.net/;SharedAccessKeyName=root;SharedAccessKey=«alnum 43»=
hibernate: <property name="hibernate.connection.password">«lower 10»</property>
filezilla: <Pass encoding="base64">«cml2ZXJzdG9uZTc3»</Pass>
kafka JAAS: sasl.jaas.config=PlainLoginModule required username="app" password="«lower 11»";
gradle properties: RELEASE_KEY_PASSWORD=«alnum 10»
ansible inventory: web1 ansible_host=10.0.0.3 ansible_user=pi ansible_ssh_pass=«lower 9»
helm values: "auth:\n  rootPassword: \"«lower 10»\"\n  database: app"
prometheus: "basic_auth:\n  username: prom\n  password: «alnum 12»"
alertmanager: "routing_key: «hex 32»"
nginx header: proxy_set_header X-Auth-Token "«hex 24»";
hostapd: wpa_passphrase=«lower 12»
AWS credentials: "[prod]\naws_session_token = «alnum 60»"
bundler: 'BUNDLE_GEMS__ACME__TEST: "ci:«hex 12»"'
MCP configuration: '{"env": {"BRAVE_API_KEY": "«alnum 27»"}, "command": "npx"}'
# Source code
django settings: "'PASSWORD': '«lower 9»',"
flask: app.secret_key = '«lower 14»'
django user: User.objects.create_superuser("admin", "", password="«alnum 10»")
paramiko: client.connect(host, username="pi", password="«lower 9»", timeout=5)
boto: boto3.client("s3", aws_secret_access_key="«alnum 24»")
typescript constant: "const API_TOKEN: string = '«hex 20»';"
JSON web token signing: jwt.sign(payload, '«lower 14»')
php connection: $db = mysqli_connect("localhost", "shop", "«alnum 10»", "shop");
php variable: $dbPassword = '«symbols 10»';
rust constant: 'const CLIENT_SECRET: &str = "«alnum 20»";'
arduino: const char* password = "«lower 11»";
swift: 'request.setValue("Bearer «hex 28»", forHTTPHeaderField: "Authorization")'
SQL alter: ALTER USER postgres WITH ENCRYPTED PASSWORD '«lower 10»';
# URLs, headers and logs
SMTP URL: MAILER_DSN=smtp://bot%40acme.test:«alnum 12»@smtp.acme.test:587
SQLAlchemy URL: mysql+pymysql://etl:«a/8#Kp:2w»@10.0.0.5/dw
OAuth callback: http://localhost:3000/callback?code=«alnum 20»&state=xyz
OAuth body: grant_type=client_credentials&client_id=web&client_secret=«alnum 18»
jupyter log: http://127.0.0.1:8888/lab?token=«hex 48»
verbose curl: "> Authorization: ApiKey «alnum 24»"
subscription header: "Ocp-Apim-Subscription-Key: «hex 32»"
cookie header: "curl -H 'cookie: theme=dark; sid=«hex 24»' acme.test"
vault output: "Initial Root Token: «s.Jq72LmXw0Tb5Ze81RkcVn3Ya»"
# Prose
English login: the login is jo and the password is «Walnut-58»
English after a colon: "new password for the NAS: «alnum 10»"
English key rotation: I rotated the key, the new one is «hex 32»
German 3: das Passwort ist «Nebel7Horn»
French 3: le mot de passe du wifi est «Cerise2027»
Spanish 3: "Contraseña: «lower 10»"
Swedish: lösenordet är «alnum 10»
Japanese 3: パスワード：«alnum 10»
Korean 3: 비밀번호는 «alnum 10» 입니다
Vietnamese: "mật khẩu: «alnum 9»"
Arabic: "كلمة المرور: «alnum 10»"
Indonesian: "kata sandi: «lower 10»"
Czech: heslo k databázi je «Javor5list»
# Command lines
keycloak, 2: /opt/keycloak/bin/kcadm.sh config credentials --server http://localhost:8080 --realm master --user admin --password «keycl0ak-adm»
grafana reset, 2: docker exec grafana grafana cli admin reset-admin-password «Dashb0ards!»
couchbase, 2: cbq -e http://cb1:8093 -u Administrator -p «couchpotato9»
surreal, 2: surreal start --user root --pass «tangerine» file:data.db
db2, 2: db2 connect to SAMPLE user db2inst1 using «ibmdb2pw1»
hana, 2: hdbsql -n hxe:39015 -u SYSTEM -p «HXEHana1x» "select 1 from dummy"
firebird, 2: isql-fb -user SYSDBA -password «masterful» /data/erp.fdb
nats, 2: nats pub orders.new hello -s nats://«alnum 22»@nats.acme.test:4222
k3s agent, 2: curl -sfL https://get.k3s.io | K3S_URL=https://10.0.0.2:6443 K3S_TOKEN=«K10c4f1e9a7b2::server:8d2f6a0c91be» sh -
cloudflared, 2: sudo cloudflared service install «eyJhIjoiNGY5YzJlIiwidCI6IjdiMWQtOGUyYSIsInMiOiJOMlF4WmpBMCJ9»
consul, 2: consul agent -data-dir=/opt/consul -encrypt "«pUqJrVyVRj5jsiYEkM/tFQYfWyJIv4s3XkvDwy7Cu5s=»"
vnc, 2: x11vnc -storepasswd «peekaboo7» ~/.vnc/passwd
macOS wifi, 2: networksetup -setairportnetwork en0 "Casa Verde" «girasol2019»
iwctl, 2: iwctl --passphrase «purple-monkey-lamp» station wlan0 connect Home
adb, 2: adb shell input text '«Tr1cycle#9»' && adb shell input keyevent 66
notarytool, 2: xcrun notarytool submit App.zip --team-id 7XK2 --password «qhzt-wmka-plrd-ysvn» --wait
bitwarden, 2: bw unlock '«Gr33n-Giraffe-Sings»' --raw
steam, 2: steamcmd +login buildbot «V4lve_upl0ad» +run_app_build app.vdf +quit
minecraft, 2: mcrcon -H 127.0.0.1 -P 25575 -p «creeper2024» "save-all"
swaks, 2: swaks --server smtp.acme.test:587 --tls -au mailer -ap «alnum 14»
cmdkey, 2: cmdkey /generic:TERMSRV/10.0.0.8 /user:svc_backup /pass:«Backup#2026»
dscl, 2: sudo dscl . -passwd /Users/kiosk «lobbyScreen1»
ghost, 2: ghost install --db mysql --dbuser ghost --dbpass «alnum 12» --no-prompt
supabase, 2: supabase link --project-ref abcdefgh -p «alnum 16»
foundry, 2: cast send $TOKEN "mint(uint256)" 1 --private-key 0x«hex 64»
oathtool, 2: oathtool --totp -b «base32 32»
ffmpeg stream key, 2: ffmpeg -re -i talk.mp4 -c copy -f flv rtmp://a.rtmp.youtube.com/live2/«x7k2-9fqa-m3zt-b8wd-4hce»
vercel variable, 2: echo "«hex 40»" | vercel env add CRON_SECRET production
own script, 2: python scripts/create_user.py maria «Primavera25!» --role editor
evil-winrm, 2: evil-winrm -i 10.0.0.15 -u helpdesk -p '«Welcome2Acme»'
sed replacement, 2: sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=«n3wpassw0rd»/' .env
secret file, 2: printf '%s' '«alnum 24»' > secrets/db_password.txt
base64 pipe, 2: echo -n 'admin:«s3cureHarb0r»' | base64
browser tool, 2: agent-browser fill @e4 "«Sandbox!2026»"
duckdns, 2: curl "https://www.duckdns.org/update?domains=myhome&token=«6c1f0b7e-93d4-4a28-b5e6-0f7a2c9d8e41»&ip="
# Environment variables
nextauth, 2: AUTH_SECRET="«alnum 43»="
mail app password, 2: GMAIL_APP_PASSWORD="«rvtk hqpe wnzc djsa»"
n8n, 2: "      - N8N_BASIC_AUTH_PASSWORD=«automate»"
neo4j pair, 2: docker run -e NEO4J_AUTH=neo4j/«graphs4ever» neo4j:5
pihole, 2: "WEBPASSWORD: '«blockads»'"
plex, 2: PLEX_CLAIM=claim-«alnum 20»
strapi, 2: APP_KEYS=«alnum 22»==,toBeModified
datadog, 2: DD_API_KEY=«hex 32» DD_SITE=datadoghq.eu bash install.sh
short name, 2: export OPENAI=«alnum 48»
nushell, 2: $env.GITEA_TOKEN = "«hex 40»"
cron, 2: 0 3 * * * MYSQL_PWD='«nightly#dump»' /usr/local/bin/backup.sh
azure pat, 2: export AZURE_DEVOPS_EXT_PAT=«lower 52»
# Configuration files
esphome, 2: "api:\n  encryption:\n    key: \"«alnum 43»=\""
openwrt, 2: "config wifi-iface\n\toption ssid 'Attic'\n\toption key '«bluebicycle»'"
mikrotik, 2: /ppp secret add name=branch password=«Tunel.2025» service=l2tp
cisco snmp, 2: snmp-server community «n0tpublic» RO
ipsec, 2: '10.0.0.1 203.0.113.5 : PSK "«shared by both sites»"'
freeradius, 2: "client ap1 {\n  ipaddr = 10.0.0.20\n  secret = «radius4wifi»\n}"
asterisk, 2: "[6001]\ntype=auth\nauth_type=userpass\npassword=«deskphone»\nusername=6001"
pgbouncer, 2: '"reporting" "«alnum 14»"'
postfix, 2: "[smtp.acme.test]:587 relay@acme.test:«Rel4yMail99»"
s3fs, 2: echo AKEXAMPLE:«alnum 40» > ~/.passwd-s3fs
nix, 2: services.nextcloud.config.adminpass = "«cloudyday»";
elixir, 2: 'config :shop, ShopWeb.Endpoint, secret_key_base: "«alnum 64»"'
clojure, 2: '{:dbtype "postgres" :user "app" :password "«parens-all-way»"}'
wordpress salt, 2: define( 'NONCE_SALT', '«p|G}x7;Q<r 9$Lk+]Ue2^Zb(Vw»' );
android, 2: <meta-data android:name="com.here.android.maps.apptoken" android:value="«alnum 22»" />
cloud-init, 2: "chpasswd:\n  list: |\n    ubuntu:«firstboot1»\n  expire: false"
frp, 2: "[common]\nserver_addr = 203.0.113.9\ntoken = «tunnelhome»"
v2ray, 2: '"clients": [{"password": "«hex 16»", "level": 0}]'
postman, 2: '{"key": "clientSecret", "value": "«symbols 24»", "type": "secret"}'
dbt, 2: "      type: snowflake\n      user: DBT_CI\n      password: «Sn0wFl@ke-ci»\n      role: TRANSFORMER"
mutt, 2: set imap_pass = "«lower 16»"
# Source code
twilio, 2: client = Client(account_sid, "«hex 32»")
ftplib, 2: ftp = FTP("ftp.acme.test", "uploads", "«dropzone22»")
arduino, 2: WiFi.begin("FRITZ!Box 7590", "«48210937561204873956»");
selenium, 2: driver.find_element(By.ID, "password").send_keys("«qaTester#1»")
cypress, 2: cy.get('[data-cy=password]').type('«letmein123»{enter}')
playwright, 2: await page.getByLabel('Password').fill('«correct-horse-42»');
bcrypt seed, 2: const hash = await bcrypt.hash('«Admin@12345»', 10);
go key, 2: var jwtKey = []byte("«my_signing_phrase»")
R, 2: con <- dbConnect(RPostgres::Postgres(), user = "lab", password = "«pipette7»")
perl, 2: my $dbh = DBI->connect("dbi:mysql:crm", "crm", "«camel5hump»", { RaiseError => 1 });
kotlin, 2: private const val WEATHER_KEY = "«hex 30»"
express, 2: app.use(cookieParser('«symbols 18»'));
redis ACL, 2: ACL SETUSER worker on >«alnum 16» ~jobs:* +@all
SQL insert, 2: INSERT INTO users (login, password) VALUES ('demo', '«Demo2026pass»');
# Output and logs
jenkins, 2: "Please use the following password to proceed to installation:\n\n«hex 32»\n"
elasticsearch, 2: "Password for the [elastic] user successfully reset.\nNew value: «symbols 20»"
shell trace, 2: + curl -s -H 'X-Vault-Token:«s.4Hn8QwTz1LkP0cVb7RyE2mXa»' http://vault:8200/v1/kv/app
python error, 2: "OperationalError: could not connect using {'host': 'db', 'user': 'etl', 'passwd': '«warehouse!»'}"
terraform output, 2: 'admin_credentials = tomap({ "ops" = "«symbols 16»" })'
SQL client, 2: " username | api_token\n----------+----------\n ingest   | «hex 24»\n(1 row)"
telegram URL, 2: POST https://api.telegram.org/bot«7301948265:AAF3kq9ZxW1mTn8vYb2LcR5dHs0uJe7GpQo»/sendMessage 400
# Prose
sudo reply, 2: sudo pw is «mango1987», go ahead
bare reply, 2: "ok try again with «Kestrel_8841»"
server details, 2: "ip 203.0.113.40\nuser root\npass «alnum 12»"
test account, 2: you can sign in as demo@acme.test / «demodemo1» on staging
pasted key, 2: use this one for deepgram «hex 40»
Italian, 2: la password del gestionale è «Girasole.74», non salvarla
Portuguese, 2: entra com o usuário financeiro e a senha «boleto2025»
German, 2: Zugangsdaten fürs NAS sind backup und «Eichhorn#12»
Russian, 2: зайди на сервер под deploy, пароль «zima2026»
Chinese, 2: 服务器 root 密码改成了 «Hz@2026abc»，重新连一下
Japanese, 2: 管理画面のパスワードを «sakura0401» に変更しました
Hindi in Latin script, 2: mera wifi ka password «chai@time5» hai
# Command lines
gitea, 3: gitea admin user create --username ops --password '«Teapot-Lid-9»' --email ops@acme.test --admin
nextcloud, 3: sudo -u www-data php occ maintenance:install --database-pass «alnum 16» --admin-user admin
samba, 3: (echo «sharedrive1»; echo done) | smbpasswd -s -a scanner
arangodb, 3: arangosh --server.endpoint tcp://db:8529 --server.password «avocado»
trino, 3: trino --server https://trino.acme.test --access-token «alnum 36»
bcp, 3: bcp sales.dbo.orders out orders.dat -S sql1 -U loader -P «Bulk!Load3r» -c
kafka, 3: kcat -b broker:9093 -X sasl.username=app -X sasl.password=«alnum 24» -L
proxmox, 3: 'curl -k -H "Authorization: PVEAPIToken=root@pam!ci=«0d5c8e21-7b4a-4f96-a3e8-52c1d9f07b6e»" https://pve:8006/api2/json/nodes'
govc, 3: export GOVC_URL='administrator:«VMware1!lab»@vcenter.acme.test'
idrac, 3: racadm -r 10.0.0.120 -u root -p «calvinball» getsysinfo
swarm, 3: docker swarm join --token «SWMTKN-1-3pu6hszjas19xyp7ghgosyx9k8atbfcr8p2is99znpy26u2lkl» 10.0.0.2:2377
actions runner, 3: ./config.sh --url https://github.com/acme/site --token «base32 29»
netbird, 3: netbird up --setup-key «A616097E-FCF0-48FA-9354-CA4A61142761»
wandb, 3: wandb login «hex 40»
modal, 3: modal token set --token-id ak-demo --token-secret as-«alnum 22»
fly secret, 3: fly secrets set COOKIE_SIGNING=«hex 48» -a shop
rclone, 3: rclone obscure '«Fotos&Videos22»'
veracrypt, 3: veracrypt -t --mount vault.hc /mnt/v -p "«my dog ate the usb»" --pim 0
luks, 3: echo -n "«diskunlock77»" | cryptsetup luksOpen /dev/sdb1 data -
certutil, 3: certutil -f -p «Pfx-Export1» -importpfx site.pfx
macOS import, 3: security import dist.p12 -k build.keychain -P «exportcert» -T /usr/bin/codesign
netsh, 3: netsh wlan set hostednetwork mode=allow ssid=Lab key=«hotspot4lab»
raspi-config, 3: sudo raspi-config nonint do_wifi_ssid_passphrase Garage «tomatoplant»
influx setup, 3: influx setup -u admin -p «metrics-db-1» -o acme -b default -f
mongo shell, 3: mongosh --eval 'db.auth("root", "«m0ng0r00t»")'
ejabberd, 3: ejabberdctl register bot chat.acme.test «Xmpp8otPw»
jenkins CLI, 3: java -jar jenkins-cli.jar -s http://ci:8080 -auth ops:«hex 34» build site
wrangler, 3: npx wrangler secret put RESEND_KEY <<< "re_«alnum 30»"
openclaw, 3: openclaw config set gateway.auth.token «hex 48»
MCP server, 3: claude mcp add search -e EXA_KEY=«5e2b9c70-41af-4d3b-8c69-f1a07d2e6b94» -- npx exa-mcp
yt-dlp, 3: yt-dlp -u teacher -p '«Lect0res»' https://video.acme.test/42
own tool, 3: ./bin/import --source crm --login svc_import «Tq8!vRn2#e»
tmux, 3: tmux send-keys -t deploy '«Oakwood#51»' Enter
grpcurl, 3: "grpcurl -H 'x-service-key: «hex 24»' localhost:50051 list"
websocket, 3: wscat -c "wss://stream.acme.test/v1?apiKey=«alnum 20»"
# Environment variables
airflow, 3: AIRFLOW__CORE__FERNET_KEY=«alnum 43»=
vaultwarden, 3: "      ADMIN_TOKEN: «openthevault»"
immich, 3: DB_PASSWORD=«photosdb»
livekit, 3: 'LIVEKIT_KEYS="devkey: «alnum 32»"'
traefik, 3: CF_DNS_API_TOKEN=«alnum 40»
vite, 3: VITE_MAPTILER=«alnum 20»
wallet, 3: MNEMONIC="«orbit velvet canyon mango drift pencil autumn ladder spoon hollow ticket marble»"
windows, 3: setx ORACLE_PW "«Tiger_2o26»"
python dotenv, 3: os.environ.setdefault("IMAP_PASS", "«inboxzero»")
spanish name, 3: CLAVE_BD=«tortuga88»
basic pair, 3: BASIC_AUTH=preview:«sneakpeek»
discord, 3: DISCORD_CLIENT_SECRET = «alnum 32»
# Configuration files
caddy, 3: "tls {\n  dns hetzner «alnum 32»\n}"
haproxy, 3: stats auth admin:«balancer5»
keepalived, 3: "authentication {\n  auth_type PASS\n  auth_pass «vrrp1234»\n}"
bind, 3: 'key "ddns" { algorithm hmac-sha256; secret "«alnum 43»="; };'
ppp, 3: '"dsl-user" * "«k4bel9netz»"'
netplan, 3: "access-points:\n  \"Studio\":\n    password: \"«paint brushes»\""
zigbee, 3: "mqtt:\n  server: mqtt://localhost\n  user: z2m\n  password: «meshnet»"
frigate, 3: "- path: rtsp://viewer:«Cam3ra$1»@10.0.0.31:554/h264"
odoo, 3: admin_passwd = «masterodoo»
zabbix, 3: DBPassword=«monitor1ng»
nuget config, 3: <add key="ClearTextPassword" value="«alnum 30»" />
sbt, 3: credentials += Credentials("Nexus", "nexus.acme.test", "deployer", "«publishjars»")
yarn, 3: 'npmAuthIdent: "ci:«Regi5try»"'
composer, 3: '{"http-basic": {"repo.acme.test": {"username": "ci", "password": "«hex 32»"}}}'
bicep, 3: "administratorLoginPassword: '«Az!Sql-2026x»'"
terraform variable, 3: "variable \"db_password\" {\n  type    = string\n  default = \"«terrapin42»\"\n}"
ansible user, 3: "- user: name=deploy password={{ '«d3ployMe»' | password_hash('sha512') }}"
emacs, 3: (setq gptel-api-key "«alnum 32»")
lua, 3: local auth_token = '«hex 20»'
CSV export, 3: "url,username,password\nhttps://shop.acme.test,buyer,«cartwheel»"
# Source code
netmiko, 3: device = {"host":"10.0.0.1","username":"netops","secret":"«enableme»"}
neo4j driver, 3: GraphDatabase.driver(uri, auth=("neo4j", "«nodesedges»"))
oracle driver, 3: cx_Oracle.connect("hr/«welcome1»@localhost/XEPDB1")
PDO, 3: $pdo = new PDO('mysql:host=localhost;dbname=shop', 'shop', '«sh0pkeeper»');
sequelize, 3: "new Sequelize('inventory', 'app', '«stockroom12»', { dialect: 'postgres' })"
algolia, 3: const client = algoliasearch('APP1', '«hex 32»');
firebase test, 3: await signInWithEmailAndPassword(auth, email, '«testing123»');
go SMTP, 3: auth := smtp.PlainAuth("", from, "«lower 16»", host)
java keystore, 3: keyStore.load(in, "«trustno1»".toCharArray());
crypto-js, 3: CryptoJS.AES.encrypt(payload, '«s3cr3t-phrase»').toString()
django, 3: user.set_password("«Temp0rary»")
rails seed, 3: "User.create!(name: 'Admin', password: '«railsway»')"
comparison, 3: if (req.headers['x-admin'] !== '«alnum 18»') return res.sendStatus(403);
micropython, 3: wlan.connect('Workshop', '«solder1ngiron»')
VBA, 3: ActiveSheet.Unprotect Password:="«budget»"
dart, 3: static const String supabaseServiceKey = '«alnum 40»';
# Output and logs
argocd, 3: "$ argocd admin initial-password -n argocd\n«alnum 16»\n"
minio, 3: "RootUser: minio\nRootPass: «bucketlist»"
qbittorrent, 3: "A temporary password is provided for this session: «alnum 9»"
process list, 3: "app  4121  0.3  node server.js --db postgres://app:«pgl0cal»@localhost/app"
API error, 3: '{"error":"Invalid API key: «hex 32»"}'
azure output, 3: '{"appId": "demo", "password": "«Xy78Q~kd.Lm3-pRt_9Zs2vBn4Hq6Wc1Ef0Ga»", "tenant": "acme"}'
backup codes, 3: "Recovery code: «8f3k2-p9x7m»"
# Prose
correction, 3: no, the password has a capital, it's «Bluebell7»
router, 3: the router login is admin and «netgear88»
PDF, 3: the pdf is locked, open it with «19840312»
handover, 3: "creds for the staging db -> app_rw / «alnum 16»"
key first, 3: «alnum 32» is the new mistral key, swap it in
French, 3: connecte-toi avec le compte compta, mdp «Facture!26»
Spanish, 3: el usuario es ventas y la clave es «Madrid2025»
Turkish, 3: sunucu şifresi «Kartal1903» olarak değişti
Korean, 3: DB 비번은 «qwer1234!» 이야
Chinese, 3: 用这个 key：«hex 32»，模型用 glm-4
