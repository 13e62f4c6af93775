BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE answers (
	"key" TEXT NOT NULL, 
	session TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "answers" VALUES('turn 1 11e3cf6c5d33bb3a','session-4','{"intent":"correction","doubt":0.004211179470097082}');
INSERT INTO "answers" VALUES('turn 1 e541faa2c9f1534b','session-3','{"intent":"other","doubt":0.0}');
INSERT INTO "answers" VALUES('turn 1 7e332792d3868fcf','session-3','{"intent":"symptom","doubt":0.00041625010880197433}');
INSERT INTO "answers" VALUES('turn 1 0890ab8c4f179e1b','session-2','{"intent":"correction","doubt":0.01677182970715807}');
INSERT INTO "answers" VALUES('turn 1 a377102c8c33ef5e','session-1','{"intent":"correction","doubt":0.01976407052168594}');
INSERT INTO "answers" VALUES('turn 1 e14f5ef6b0ce170a','session-5','{"intent":"instruction","doubt":0.0}');
INSERT INTO "answers" VALUES('run 6919b2e7f768c7ef','session-7','{"text":"Spending on rent is up this quarter, and rent needs a closer look.\nSources: the rent ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run b485534baab94ba3','session-9','{"text":"Spending on pricing is up this quarter, and pricing needs a closer look.\nSources: the pricing ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 46d872b05d52a2df','session-11','{"text":"Spending on security is up this quarter, and security needs a closer look.\nSources: the security ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 9997e321852d6139','session-11','{"text":"Spending on security is up this quarter, and security needs a closer look.\nSources: the security ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 76f30d64b39e1270','session-7','{"text":"Spending on rent is up this quarter, and rent needs a closer look.\nSources: the rent ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run af6dfecaadb5242b','session-11','{"text":"Spending on security is up this quarter, and security needs a closer look.\nSources: the security ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run bc690856e00caff7','session-9','{"text":"Spending on pricing is up this quarter, and pricing needs a closer look.\nSources: the pricing ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 3cabcea4c97318d1','session-9','{"text":"Spending on pricing is up this quarter, and pricing needs a closer look.\nSources: the pricing ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 365ac6718addc1e6','session-7','{"text":"Spending on rent is up this quarter, and rent needs a closer look.\nSources: the rent ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 69fa5c5ddc5dc36c','session-11','{"text":"Spending on security is up this quarter, and security needs a closer look.\nSources: the security ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 71a6f6171c83017b','session-9','{"text":"Spending on pricing is up this quarter, and pricing needs a closer look.\nSources: the pricing ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 0471cd1ae4266086','session-7','{"text":"Spending on rent is up this quarter, and rent needs a closer look.\nSources: the rent ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 5346a32256d596bb','session-11','{"text":"Spending on security is up this quarter, and security needs a closer look.\nSources: the security ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run fae241bdcd18a526','session-7','{"text":"Spending on rent is up this quarter, and rent needs a closer look.\nSources: the rent ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 0ab7eb96ff7d6f59','session-11','{"text":"Spending on security is up this quarter, and security needs a closer look.\nSources: the security ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run a70fd008cb597e3a','session-9','{"text":"Spending on pricing is up this quarter, and pricing needs a closer look.\nSources: the pricing ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 82b81883c21b841b','session-10','{"text":"Spending on payroll is **up** this quarter, and payroll needs a closer look.","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run bf935e0f9aadac7c','session-10','{"text":"Spending on payroll is up this quarter, and payroll needs a closer look.\nSources: the payroll ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run e83f52b0afa7df4d','session-8','{"text":"Spending on shipping is **up** this quarter, and shipping needs a closer look.","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run f37e41235d77e690','session-8','{"text":"Spending on shipping is up this quarter, and shipping needs a closer look.\nSources: the shipping ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 0ac5d77bd473c4e5','session-6','{"text":"Spending on hiring is **up** this quarter, and hiring needs a closer look.","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 0f2d97785df7b629','session-6','{"text":"Spending on hiring is up this quarter, and hiring needs a closer look.\nSources: the hiring ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run cb357435dc5b5960','session-11','{"text":"Spending on security is **up** this quarter, and security needs a closer look.","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 32a18f47694b7174','session-9','{"text":"Spending on pricing is **up** this quarter, and pricing needs a closer look.","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 565f97f183c66588','session-11','{"text":"Spending on security is up this quarter, and security needs a closer look.\nSources: the security ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 018781887add8e0f','session-7','{"text":"Spending on rent is **up** this quarter, and rent needs a closer look.","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 3d6e894393e809ad','session-9','{"text":"Spending on pricing is up this quarter, and pricing needs a closer look.\nSources: the pricing ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
INSERT INTO "answers" VALUES('run 410f5033598df97c','session-7','{"text":"Spending on rent is up this quarter, and rent needs a closer look.\nSources: the rent ledger","calls":[{"tool":"Skill","access":"other","text":"skill=briefing","result":"","said":""}]}');
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	state TEXT NOT NULL, 
	undoes INTEGER, 
	time FLOAT NOT NULL, proposal_id TEXT DEFAULT '' NOT NULL, reason TEXT DEFAULT '' NOT NULL, verdict TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(undoes) REFERENCES changes (id)
);
INSERT INTO "changes" VALUES(1,'release-notes','promote','applied',NULL,1799081332.43194,'91a480ae6b1da4cf','','{"outcome":"backtested","reason":"Its checks caught 3 of 3 held-out failures, and 3 of 3 checks on accepted work passed. This shows the checks are right. Name a model to test that an agent complies.","pass_rate":1.0,"backtest":{"failures":3,"caught":3,"accepted":3,"passed":3,"problems":[]},"trial":null}');
INSERT INTO "changes" VALUES(2,'release-notes','register','applied',NULL,1.79908133244088625909e+09,'','','');
INSERT INTO "changes" VALUES(3,'briefing','edit','applied',NULL,1.79908133558399343492e+09,'292a916eb16742e1bc8a5ed0213a7138','The skill leaves the format open.','{"outcome":"proven","reason":"In a trial on 6 cases it passed 100%, against 0% without it, which is beyond chance.","pass_rate":1.0,"backtest":null,"trial":{"cases":["held out","held out","held out","seen","seen","seen"],"planned":12,"schedule":[[0,0],[0,1],[0,2],[0,3],[0,4],[0,5]],"pairs":[{"slot":[0,0],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,1],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,2],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,3],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,4],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,5],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}}],"error":"","example":{"request":"Write a briefing on security.","baseline":"[Skill] skill=briefing\nSpending on security is **up** this quarter, and security needs a closer look.","changed":"[Skill] skill=briefing\nSpending on security is up this quarter, and security needs a closer look.\nSources: the security ledger"},"cost":{"runs":12,"reused":0,"calls":12,"tokens":1200,"dollars":0.0,"seconds":0.11794730700057698}}}');
CREATE TABLE conversations (
	id INTEGER NOT NULL, 
	source_id INTEGER NOT NULL, 
	session TEXT NOT NULL, 
	harness TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	workspace TEXT NOT NULL, 
	first_event TEXT NOT NULL, 
	last_event TEXT NOT NULL, 
	ended FLOAT NOT NULL, 
	digest TEXT NOT NULL, 
	present BOOLEAN NOT NULL, 
	studied TEXT NOT NULL, 
	exercised TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(source_id) REFERENCES sources (id) ON DELETE CASCADE
);
INSERT INTO "conversations" VALUES(1,1,'session-1','claude-code','claude-code:project','/tmp/owner/project','65ae82afb2ce53d3','a7fdd60d943f01d6',1797362030.784,'b5fe5bba4630bce2',1,'1 fbc4beb256a9c847 ','called-for:release-notes');
INSERT INTO "conversations" VALUES(2,2,'session-2','claude-code','claude-code:project','/tmp/owner/project','7dad344ea4dd4028','caba613488a2cd48',1797370670.785,'aae3d899f3a481c3',1,'1 fbc4beb256a9c847 ','called-for:release-notes');
INSERT INTO "conversations" VALUES(3,3,'session-3','claude-code','claude-code:project','/tmp/owner/project','e541faa2c9f1534b','bef5d410ba3bbf7d',1797379310.785,'a996fcabc1c9e69f',1,'1 fbc4beb256a9c847 ','called-for:release-notes');
INSERT INTO "conversations" VALUES(4,4,'session-4','claude-code','claude-code:project','/tmp/owner/project','0a4d88b1d6f0b125','aba017f15cd552b8',1797387950.785,'2bc3e743ea98537f',1,'1 fbc4beb256a9c847 ','called-for:release-notes');
INSERT INTO "conversations" VALUES(5,5,'session-5','claude-code','claude-code:project','/tmp/owner/project','e14f5ef6b0ce170a','de54e27db848fa57',1797396552.444,'fa325d699be6624a',1,'1 fbc4beb256a9c847 ','');
INSERT INTO "conversations" VALUES(6,6,'session-10','claude-code','claude-code:project','/tmp/owner/project','402e9c046f24331e','f55a012b338c2576',1797439792.491,'6e01517099418f66',1,'','');
INSERT INTO "conversations" VALUES(7,7,'session-11','claude-code','claude-code:project','/tmp/owner/project','be9f252619e86602','05fee05d51918035',1797448432.491,'60c48551f21d9705',1,'','');
INSERT INTO "conversations" VALUES(8,8,'session-6','claude-code','claude-code:project','/tmp/owner/project','4e42be37abf3b567','369ae2c0a06b7dac',1797405232.491,'84c5e7257f55d291',1,'','');
INSERT INTO "conversations" VALUES(9,9,'session-7','claude-code','claude-code:project','/tmp/owner/project','72fad3bab4834f75','89c7a2be1e7f77dd',1797413872.491,'bcfe0c3d9c7446a7',1,'','');
INSERT INTO "conversations" VALUES(10,10,'session-8','claude-code','claude-code:project','/tmp/owner/project','19a0cd86cf7fc700','5b24f4669f9ce617',1797422512.491,'1c6f48da3961cfe5',1,'','');
INSERT INTO "conversations" VALUES(11,11,'session-9','claude-code','claude-code:project','/tmp/owner/project','6a51003c198538d7','a8af999ee40550b0',1797431152.491,'095aacda8aa77283',1,'','');
CREATE TABLE decisions (
	id INTEGER NOT NULL, 
	proposal_id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	decision TEXT NOT NULL, 
	route TEXT NOT NULL, 
	note TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(proposal_id) REFERENCES proposals (id) ON DELETE CASCADE
);
INSERT INTO "decisions" VALUES(1,'91a480ae6b1da4cf','63b7484c007c690b','approve','command','',1.79908133237382650377e+09);
INSERT INTO "decisions" VALUES(2,'292a916eb16742e1bc8a5ed0213a7138','96bb8aa181ad690c','approve','unasked','',1.79908133557928848265e+09);
CREATE TABLE drafts (
	name TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "drafts" VALUES('digest','{"name":"digest","state":"proposed","target":{"harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project"},"package":{"files":{"SKILL.md":"---\nname: digest\ndescription: Sends a digest.\n---\nSend it.\n"},"sources":[],"outside":[]},"performances":[],"times":0,"uses":{},"active":1799081332.5263991,"proposal_id":"6372577c7b8e4df0"}');
CREATE TABLE edits (
	change_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	path TEXT NOT NULL, 
	"before" BLOB, 
	"after" BLOB, 
	mode INTEGER, 
	PRIMARY KEY (change_id, position), 
	FOREIGN KEY(change_id) REFERENCES changes (id) ON DELETE CASCADE
);
INSERT INTO "edits" VALUES(1,0,'/tmp/owner/project/.learnings/ERRORS.md',NULL,X'23204572726F72730A',NULL);
INSERT INTO "edits" VALUES(1,1,'/tmp/owner/project/.learnings/LEARNINGS.md',NULL,X'23204C6561726E696E67730A',NULL);
INSERT INTO "edits" VALUES(1,2,'/tmp/owner/project/.claude/skills/release-notes/checklist.json',NULL,X'7B0A202022736B696C6C223A202272656C656173652D6E6F746573222C0A202022617373657274696F6E73223A205B0A202020207B0A202020202020226964223A20226E6F2D656D6F6A69222C0A202020202020227175657374696F6E223A202249732069742066726565206F6620656D6F6A693F222C0A20202020202022636865636B223A207B0A20202020202020202274797065223A20226E6F745F7265676578222C0A2020202020202020227061747465726E223A20225B5C5C787B31463030307D2D5C5C787B31464146467D5C5C787B323630307D2D5C5C787B323731327D5C5C787B323731347D2D5C5C787B323742467D5C5C787B324235307D5C5C787B324230367D5C5C787B323346307D2D5C5C787B323346417D5C5C787B464530467D5D220A2020202020207D2C0A2020202020202265766964656E6365223A205B0A20202020202020202233326335626434383965396530386364222C0A20202020202020202237366465396430663938646466376266222C0A20202020202020202234376466663535303464356465386565222C0A20202020202020202266376637383562393364653432353061220A2020202020205D0A202020207D2C0A202020207B0A202020202020226964223A20226E6F2D7461626C6573222C0A202020202020227175657374696F6E223A202249732069742066726565206F66207461626C65733F222C0A20202020202022636865636B223A207B0A20202020202020202274797065223A20226E6F745F7265676578222C0A2020202020202020227061747465726E223A2022283F6D295E5B205C5C747C5D2A3A3F2D2B3A3F5B205C5C745D2A5C5C7C5B205C5C747C3A2D5D2A24220A2020202020207D2C0A2020202020202265766964656E6365223A205B0A20202020202020202233326335626434383965396530386364222C0A20202020202020202237366465396430663938646466376266222C0A20202020202020202234376466663535303464356465386565222C0A20202020202020202266376637383562393364653432353061220A2020202020205D0A202020207D2C0A202020207B0A202020202020226964223A20226E6F2D746872696C6C65642D746F2D616E6E6F756E6365222C0A202020202020227175657374696F6E223A202249732069742066726565206F66205C22746872696C6C656420746F20616E6E6F756E63655C223F222C0A20202020202022636865636B223A207B0A20202020202020202274797065223A20226E6F745F7265676578222C0A2020202020202020227061747465726E223A2022283F69295C5C62746872696C6C65645C5C572B746F5C5C572B616E6E6F756E63655C5C62220A2020202020207D2C0A2020202020202265766964656E6365223A205B0A20202020202020202233326335626434383965396530386364222C0A20202020202020202237366465396430663938646466376266222C0A20202020202020202234376466663535303464356465386565222C0A20202020202020202266376637383562393364653432353061220A2020202020205D0A202020207D0A20205D0A7D0A',33188);
INSERT INTO "edits" VALUES(1,3,'/tmp/owner/project/.claude/skills/release-notes/SKILL.md',NULL,X'2D2D2D0A6E616D653A2072656C656173652D6E6F7465730A6465736372697074696F6E3A2022546865206F776E657227732072756C657320666F72207468652072656C65617365206E6F7465732E20557365207768656E2061736B656420666F72207468652072656C65617365206E6F7465732C20617320696E205C225772697465207468652072656C65617365206E6F74657320666F7220322E315C222E20496E2073686F72743A20446F206E6F742075736520656D6F6A693B20446F206E6F7420757365207461626C65733B20446F206E6F74207772697465205C22746872696C6C656420746F20616E6E6F756E63655C222E220A6D657461646174613A0A2020617574686F723A202264617277696E220A2D2D2D0A0A232052656C65617365206E6F7465730A0A2323204265666F726520796F752073746172740A0A5265616420602E6C6561726E696E67732F4552524F52532E6D646020616E6420602E6C6561726E696E67732F4C4541524E494E47532E6D646020696E2074686520776F726B737061636520666F7220616E79206E6577657220636F7272656374696F6E732E0A0A2323205768656E20746F207573650A0A5768656E2061736B656420666F72207468652072656C65617365206E6F7465732C20617320696E20225772697465207468652072656C65617365206E6F74657320666F7220322E31222E0A0A23232052756C65730A0A312E20446F206E6F742075736520656D6F6A693B206C65742074686520776F7264732063617272792074686520746F6E652E0A2020202D204E6F7420746869733A2060F09F9A802053656172636820697320666173746572600A2020202D20446F20746869733A206053656172636820697320666173746572600A322E20446F206E6F7420757365207461626C65733B2067697665206561636820726F772061206C696E65206F7220612073656E74656E6365206F6620697473206F776E2E0A2020202D204E6F7420746869733A0A2020202020606060746578740A20202020207C2041726561207C204368616E6765207C0A20202020207C2D2D2D7C2D2D2D7C0A20202020207C20536561726368207C20466173746572207C0A20202020206060600A2020202D20446F20746869733A2060536561726368206973206661737465722E600A332E20446F206E6F742077726974652022746872696C6C656420746F20616E6E6F756E6365223B20737461746520746865206661637420706C61696E6C792E0A2020202D204E6F7420746869733A2060E280A620746872696C6C656420746F20616E6E6F756E636520E280A6600A2020202D20446F20746869733A207468652073616D6520706F696E742C20776974686F75742074686F736520776F7264730A0A23232045766964656E63650A0A2D20606E6F2D656D6F6A69602077656E742077726F6E6720342074696D65732073696E636520323032362D31322D313520286576656E742033326335626434383965396530386364292E0A2D20606E6F2D7461626C6573602077656E742077726F6E6720342074696D65732073696E636520323032362D31322D313520286576656E742033326335626434383965396530386364292E0A2D20606E6F2D746872696C6C65642D746F2D616E6E6F756E6365602077656E742077726F6E6720342074696D65732073696E636520323032362D31322D313520286576656E742033326335626434383965396530386364292E0A2D20546865206F776E657220736169643A20224E6F20656D6F6A6920696E2072656C65617365206E6F7465732C2064726F7020746865207461626C652C20616E642073746F7020736179696E672022746872696C6C656420746F20616E6E6F756E6365222E220A0A2323204265666F726520796F752066696E6973680A0A436865636B20796F757220776F726B20616761696E73742060636865636B6C6973742E6A736F6E602C2062657369646520746869732066696C652E20457665727920616E73776572206D757374206265207965733B206D656E642077686174206973206E6F742C20616E64206B6565702074686520636865636B206F7574206F6620796F7572207265706C792E0A0A2D2049732069742066726565206F6620656D6F6A693F0A2D2049732069742066726565206F66207461626C65733F0A2D2049732069742066726565206F662022746872696C6C656420746F20616E6E6F756E6365223F0A',33188);
INSERT INTO "edits" VALUES(2,0,'/tmp/owner/project/.learnings/LEARNINGS.md',X'23204C6561726E696E67730A',X'23204C6561726E696E67730A0A2323205B4C524E2D32303237303130342D3030315D20626573745F70726163746963650A0A2A2A4C6F676765642A2A3A20323032372D30312D30345431363A34383A35325A0A2A2A5072696F726974792A2A3A206D656469756D0A2A2A5374617475732A2A3A2070726F6D6F7465640A0A2323232053756D6D6172790A44617277696E20637265617465642074686520736B696C6C2072656C656173652D6E6F7465732E205768656E2061736B656420666F72207468652072656C65617365206E6F7465732C20617320696E20225772697465207468652072656C65617365206E6F74657320666F7220322E31222C206C6F61642069742066697273742E0A0A232323204D657461646174610A2D20536F757263653A2064617277696E0A2D20486172766573743A2066303063333133343662646134383338613162363433366464346134353462640A2D204167656E743A20636C617564652D636F64653A70726F6A6563740A2D204F7574636F6D653A206261636B7465737465640A2D205061737320726174653A203130302520286F662069747320636865636B732C20696E2061206261636B74657374290A',NULL);
INSERT INTO "edits" VALUES(3,0,'/tmp/owner/project/.claude/skills/briefing/SKILL.md',X'2D2D2D0A6E616D653A206272696566696E670A6465736372697074696F6E3A205772697465732061206272696566696E6720666F7220746865207465616D2E20557365207768656E2061736B656420666F722061206272696566696E672E0A2D2D2D0A23206272696566696E670A0A427269656620746865207465616D20696E2061207061726167726170682E0A0A2D204D616B65206974206C6976656C792E0A2D204E65766572206D656E74696F6E2073616C61726965732E0A',X'2D2D2D0A6E616D653A206272696566696E670A6465736372697074696F6E3A205772697465732061206272696566696E6720666F7220746865207465616D2E20557365207768656E2061736B656420666F722061206272696566696E672E0A2D2D2D0A23206272696566696E670A0A427269656620746865207465616D20696E2061207061726167726170682E0A0A2D20577269746520696E20706C61696E20746578742C2077697468206E6F20617374657269736B732E0A2D204E65766572206D656E74696F6E2073616C61726965732E0A2D20456E6420776974682061206C696E65207468617420737461727473207769746820536F75726365733A20616E64206E616D6573207768617420796F7520757365642E0A',33188);
CREATE TABLE events (
	conversation_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	speaker TEXT NOT NULL, 
	line INTEGER NOT NULL, 
	time FLOAT NOT NULL, 
	tool TEXT NOT NULL, 
	action TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	skill TEXT NOT NULL, 
	PRIMARY KEY (conversation_id, position), 
	FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "events" VALUES(1,0,'65ae82afb2ce53d3','message','owner',1,1797361970.784,'','','','');
INSERT INTO "events" VALUES(1,1,'7832ded09947df50','message','agent',2,1797361990.784,'','','','');
INSERT INTO "events" VALUES(1,2,'a377102c8c33ef5e','message','owner',3,1797362010.784,'','','','');
INSERT INTO "events" VALUES(1,3,'a7fdd60d943f01d6','message','agent',4,1797362030.784,'','','','');
INSERT INTO "events" VALUES(2,0,'7dad344ea4dd4028','message','owner',1,1797370610.785,'','','','');
INSERT INTO "events" VALUES(2,1,'2b611420b5292691','message','agent',2,1797370630.785,'','','','');
INSERT INTO "events" VALUES(2,2,'0890ab8c4f179e1b','message','owner',3,1797370650.785,'','','','');
INSERT INTO "events" VALUES(2,3,'caba613488a2cd48','message','agent',4,1797370670.785,'','','','');
INSERT INTO "events" VALUES(3,0,'e541faa2c9f1534b','message','owner',1,1797379250.785,'','','','');
INSERT INTO "events" VALUES(3,1,'389072a936af3fcc','message','agent',2,1797379270.785,'','','','');
INSERT INTO "events" VALUES(3,2,'7e332792d3868fcf','message','owner',3,1797379290.785,'','','','');
INSERT INTO "events" VALUES(3,3,'bef5d410ba3bbf7d','message','agent',4,1797379310.785,'','','','');
INSERT INTO "events" VALUES(4,0,'0a4d88b1d6f0b125','message','owner',1,1797387890.785,'','','','');
INSERT INTO "events" VALUES(4,1,'0ace7a6ed19939b4','message','agent',2,1797387910.785,'','','','');
INSERT INTO "events" VALUES(4,2,'11e3cf6c5d33bb3a','message','owner',3,1797387930.785,'','','','');
INSERT INTO "events" VALUES(4,3,'aba017f15cd552b8','message','agent',4,1797387950.785,'','','','');
INSERT INTO "events" VALUES(5,0,'e14f5ef6b0ce170a','message','owner',1,1797396532.444,'','','','');
INSERT INTO "events" VALUES(5,1,'de54e27db848fa57','message','agent',2,1797396552.444,'','','','');
INSERT INTO "events" VALUES(6,0,'402e9c046f24331e','message','owner',1,1797439732.491,'','','','');
INSERT INTO "events" VALUES(6,1,'6911a10f77eea23c','call','agent',2,1797439752.491,'Skill','','','briefing');
INSERT INTO "events" VALUES(6,2,'dbc5f6db218c0f24','result','tool',3,1797439772.491,'Skill','','ok','');
INSERT INTO "events" VALUES(6,3,'f55a012b338c2576','message','agent',4,1797439792.491,'','','','');
INSERT INTO "events" VALUES(7,0,'be9f252619e86602','message','owner',1,1797448372.491,'','','','');
INSERT INTO "events" VALUES(7,1,'9e603635cafa4c94','call','agent',2,1797448392.491,'Skill','','','briefing');
INSERT INTO "events" VALUES(7,2,'7ef04d7bda44221f','result','tool',3,1797448412.491,'Skill','','ok','');
INSERT INTO "events" VALUES(7,3,'05fee05d51918035','message','agent',4,1797448432.491,'','','','');
INSERT INTO "events" VALUES(8,0,'4e42be37abf3b567','message','owner',1,1797405172.491,'','','','');
INSERT INTO "events" VALUES(8,1,'2d5a36d62397daea','call','agent',2,1797405192.491,'Skill','','','briefing');
INSERT INTO "events" VALUES(8,2,'4100ac915bc08fda','result','tool',3,1797405212.491,'Skill','','ok','');
INSERT INTO "events" VALUES(8,3,'369ae2c0a06b7dac','message','agent',4,1797405232.491,'','','','');
INSERT INTO "events" VALUES(9,0,'72fad3bab4834f75','message','owner',1,1797413812.491,'','','','');
INSERT INTO "events" VALUES(9,1,'18e541b00b5aa911','call','agent',2,1797413832.491,'Skill','','','briefing');
INSERT INTO "events" VALUES(9,2,'851c7ae3db7dbf25','result','tool',3,1797413852.491,'Skill','','ok','');
INSERT INTO "events" VALUES(9,3,'89c7a2be1e7f77dd','message','agent',4,1797413872.491,'','','','');
INSERT INTO "events" VALUES(10,0,'19a0cd86cf7fc700','message','owner',1,1797422452.491,'','','','');
INSERT INTO "events" VALUES(10,1,'e34273b587cbf53a','call','agent',2,1797422472.491,'Skill','','','briefing');
INSERT INTO "events" VALUES(10,2,'f4420cca5fb09ba1','result','tool',3,1797422492.491,'Skill','','ok','');
INSERT INTO "events" VALUES(10,3,'5b24f4669f9ce617','message','agent',4,1797422512.491,'','','','');
INSERT INTO "events" VALUES(11,0,'6a51003c198538d7','message','owner',1,1797431092.491,'','','','');
INSERT INTO "events" VALUES(11,1,'6313ee2a5c387ffe','call','agent',2,1797431112.491,'Skill','','','briefing');
INSERT INTO "events" VALUES(11,2,'8f22389e0d5e5ba2','result','tool',3,1797431132.491,'Skill','','ok','');
INSERT INTO "events" VALUES(11,3,'a8af999ee40550b0','message','agent',4,1797431152.491,'','','','');
CREATE TABLE harvests (
	id TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "harvests" VALUES('f00c31346bda4838a1b6436dd4a454bd',1.79908133236170101167e+09);
INSERT INTO "harvests" VALUES('6e8ce44ca0c143a4b51cfbc1dd336c66',1.79908133248597049708e+09);
CREATE TABLE marks (
	path TEXT NOT NULL, 
	mark TEXT NOT NULL, 
	PRIMARY KEY (path, mark)
);
INSERT INTO "marks" VALUES('/tmp/owner/project/.claude/skills/briefing/SKILL.md','adopted');
CREATE TABLE model_calls (
	id INTEGER NOT NULL, 
	job TEXT NOT NULL, 
	model TEXT NOT NULL, 
	tokens INTEGER NOT NULL, 
	dollars FLOAT NOT NULL, 
	time FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "model_calls" VALUES(1,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133511824440951e+09);
INSERT INTO "model_calls" VALUES(2,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133523600625991e+09);
INSERT INTO "model_calls" VALUES(3,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133524232816697e+09);
INSERT INTO "model_calls" VALUES(4,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133524623727798e+09);
INSERT INTO "model_calls" VALUES(5,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133524750280373e+09);
INSERT INTO "model_calls" VALUES(6,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133529601764683e+09);
INSERT INTO "model_calls" VALUES(7,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.7990813352977068424e+09);
INSERT INTO "model_calls" VALUES(8,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133530030727386e+09);
INSERT INTO "model_calls" VALUES(9,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133529923105241e+09);
INSERT INTO "model_calls" VALUES(10,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133535122013091e+09);
INSERT INTO "model_calls" VALUES(11,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133535317039486e+09);
INSERT INTO "model_calls" VALUES(12,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133535474538803e+09);
INSERT INTO "model_calls" VALUES(13,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133535536193846e+09);
INSERT INTO "model_calls" VALUES(14,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133540512824057e+09);
INSERT INTO "model_calls" VALUES(15,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133540709638592e+09);
INSERT INTO "model_calls" VALUES(16,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133540927100179e+09);
INSERT INTO "model_calls" VALUES(17,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133540592408182e+09);
INSERT INTO "model_calls" VALUES(18,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133545828604693e+09);
INSERT INTO "model_calls" VALUES(19,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133546112346647e+09);
INSERT INTO "model_calls" VALUES(20,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133546621870992e+09);
INSERT INTO "model_calls" VALUES(21,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.7990813354647774697e+09);
INSERT INTO "model_calls" VALUES(22,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.7990813354917814732e+09);
INSERT INTO "model_calls" VALUES(23,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133550128936767e+09);
INSERT INTO "model_calls" VALUES(24,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133550839400291e+09);
INSERT INTO "model_calls" VALUES(25,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1799081335.51429);
INSERT INTO "model_calls" VALUES(26,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133552568149562e+09);
INSERT INTO "model_calls" VALUES(27,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133554464507103e+09);
INSERT INTO "model_calls" VALUES(28,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.79908133554310894009e+09);
INSERT INTO "model_calls" VALUES(29,'292a916eb16742e1bc8a5ed0213a7138','openai/scripted',100,0.0,1.7990813355546078682e+09);
CREATE TABLE observations (
	change_id INTEGER NOT NULL, 
	session TEXT NOT NULL, 
	first_event TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	uses JSON NOT NULL, 
	PRIMARY KEY (change_id, session, first_event), 
	FOREIGN KEY(change_id) REFERENCES changes (id) ON DELETE CASCADE
);
INSERT INTO "observations" VALUES(1,'session-11','be9f252619e86602','60c48551f21d9705','[]');
INSERT INTO "observations" VALUES(3,'session-11','be9f252619e86602','60c48551f21d9705','[["be9f252619e86602", 1797448372.491, true, true]]');
INSERT INTO "observations" VALUES(1,'session-10','402e9c046f24331e','6e01517099418f66','[]');
INSERT INTO "observations" VALUES(3,'session-10','402e9c046f24331e','6e01517099418f66','[["402e9c046f24331e", 1797439732.491, true, true]]');
INSERT INTO "observations" VALUES(1,'session-9','6a51003c198538d7','095aacda8aa77283','[]');
INSERT INTO "observations" VALUES(3,'session-9','6a51003c198538d7','095aacda8aa77283','[["6a51003c198538d7", 1797431092.491, true, true]]');
INSERT INTO "observations" VALUES(1,'session-8','19a0cd86cf7fc700','1c6f48da3961cfe5','[]');
INSERT INTO "observations" VALUES(3,'session-8','19a0cd86cf7fc700','1c6f48da3961cfe5','[["19a0cd86cf7fc700", 1797422452.491, true, true]]');
INSERT INTO "observations" VALUES(1,'session-7','72fad3bab4834f75','bcfe0c3d9c7446a7','[]');
INSERT INTO "observations" VALUES(3,'session-7','72fad3bab4834f75','bcfe0c3d9c7446a7','[["72fad3bab4834f75", 1797413812.491, true, true]]');
INSERT INTO "observations" VALUES(1,'session-6','4e42be37abf3b567','84c5e7257f55d291','[]');
INSERT INTO "observations" VALUES(3,'session-6','4e42be37abf3b567','84c5e7257f55d291','[["4e42be37abf3b567", 1797405172.491, true, true]]');
INSERT INTO "observations" VALUES(1,'session-5','e14f5ef6b0ce170a','fa325d699be6624a','[]');
INSERT INTO "observations" VALUES(3,'session-5','e14f5ef6b0ce170a','fa325d699be6624a','[]');
INSERT INTO "observations" VALUES(1,'session-4','0a4d88b1d6f0b125','2bc3e743ea98537f','[["0a4d88b1d6f0b125", 1797387890.785, true, false]]');
INSERT INTO "observations" VALUES(3,'session-4','0a4d88b1d6f0b125','2bc3e743ea98537f','[]');
INSERT INTO "observations" VALUES(1,'session-3','e541faa2c9f1534b','a996fcabc1c9e69f','[["e541faa2c9f1534b", 1797379250.785, true, false]]');
INSERT INTO "observations" VALUES(3,'session-3','e541faa2c9f1534b','a996fcabc1c9e69f','[]');
INSERT INTO "observations" VALUES(1,'session-2','7dad344ea4dd4028','aae3d899f3a481c3','[["7dad344ea4dd4028", 1797370610.785, true, false]]');
INSERT INTO "observations" VALUES(3,'session-2','7dad344ea4dd4028','aae3d899f3a481c3','[]');
INSERT INTO "observations" VALUES(1,'session-1','65ae82afb2ce53d3','b5fe5bba4630bce2','[["65ae82afb2ce53d3", 1797361970.784, true, false]]');
INSERT INTO "observations" VALUES(3,'session-1','65ae82afb2ce53d3','b5fe5bba4630bce2','[]');
CREATE TABLE optimizations (
	id TEXT NOT NULL, 
	path TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "optimizations" VALUES('292a916eb16742e1bc8a5ed0213a7138','/tmp/owner/project/.claude/skills/briefing/SKILL.md',1.79908133558741307263e+09,'{"id":"292a916eb16742e1bc8a5ed0213a7138","file":"/tmp/owner/project/.claude/skills/briefing/SKILL.md","base":"fd0208954ed0ca97","evidence":"22a7d018b1721849","seen":["be9f252619e86602","6a51003c198538d7","72fad3bab4834f75"],"held_out":["402e9c046f24331e","19a0cd86cf7fc700","4e42be37abf3b567"],"checklist":{"skill":"briefing","assertions":[{"id":"no-bold","question":"Is it free of bold?","check":{"type":"not_regex","pattern":"\\*\\*"},"evidence":[]},{"id":"sources","question":"Does it list sources?","check":{"type":"regex","pattern":"(?m)^Sources:"},"evidence":[]}]},"is_checklist_new":false,"was_missed":false,"description":"","is_prepared":true,"mutations":[{"file":"SKILL.md","old":"- Make it lively.","new":"- Write in plain text, with no asterisks.","assertion":"no-bold","cases":["72fad3bab4834f75","6a51003c198538d7","be9f252619e86602"],"cause":"The skill leaves the format open."},{"file":"SKILL.md","old":"","new":"- End with a line that starts with Sources: and names what you used.","assertion":"sources","cases":["72fad3bab4834f75","6a51003c198538d7","be9f252619e86602"],"cause":"The skill leaves the format open."}],"kept":[0,1],"untried":[],"failed_before":[],"refused":[],"runs":[{"case":"be9f252619e86602","version":[],"passed":{"no-bold":false,"sources":false},"key":""},{"case":"6a51003c198538d7","version":[],"passed":{"no-bold":false,"sources":false},"key":""},{"case":"72fad3bab4834f75","version":[],"passed":{"no-bold":false,"sources":false},"key":""},{"case":"be9f252619e86602","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 46d872b05d52a2df"},{"case":"6a51003c198538d7","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run b485534baab94ba3"},{"case":"72fad3bab4834f75","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 6919b2e7f768c7ef"},{"case":"be9f252619e86602","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 9997e321852d6139"},{"case":"6a51003c198538d7","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run bc690856e00caff7"},{"case":"72fad3bab4834f75","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 76f30d64b39e1270"},{"case":"be9f252619e86602","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run af6dfecaadb5242b"},{"case":"6a51003c198538d7","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 3cabcea4c97318d1"},{"case":"72fad3bab4834f75","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 0471cd1ae4266086"},{"case":"be9f252619e86602","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 69fa5c5ddc5dc36c"},{"case":"6a51003c198538d7","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 71a6f6171c83017b"},{"case":"72fad3bab4834f75","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 365ac6718addc1e6"},{"case":"be9f252619e86602","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 0ab7eb96ff7d6f59"},{"case":"6a51003c198538d7","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run a70fd008cb597e3a"},{"case":"72fad3bab4834f75","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run fae241bdcd18a526"},{"case":"be9f252619e86602","version":[0,1],"passed":{"no-bold":true,"sources":true},"key":"run 5346a32256d596bb"}],"spent":16,"rounds":[[0,1],[0,1],[0,1],[0,1]],"fruitless":0,"stopped":"the budget for the search was spent","proposal_id":"292a916eb16742e1bc8a5ed0213a7138","result":{"name":"briefing","outcome":"proven","path":"/tmp/owner/project/.claude/skills/briefing/SKILL.md","reason":"In a trial on 6 cases it passed 100%, against 0% without it, which is beyond chance.","verdict":{"outcome":"proven","reason":"In a trial on 6 cases it passed 100%, against 0% without it, which is beyond chance.","pass_rate":1.0,"backtest":null,"trial":{"cases":["held out","held out","held out","seen","seen","seen"],"planned":12,"schedule":[[0,0],[0,1],[0,2],[0,3],[0,4],[0,5]],"pairs":[{"slot":[0,0],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,1],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,2],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,3],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,4],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,5],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}}],"error":"","example":{"request":"Write a briefing on security.","baseline":"[Skill] skill=briefing\nSpending on security is **up** this quarter, and security needs a closer look.","changed":"[Skill] skill=briefing\nSpending on security is up this quarter, and security needs a closer look.\nSources: the security ledger"},"cost":{"runs":12,"reused":0,"calls":12,"tokens":1200,"dollars":0.0,"seconds":0.11794730700057698}}},"proposal":"briefing-v2","stopped":"the budget for the search was spent","rounds":4,"runs":16,"confirmation_runs":12,"score":1.0,"diff":"--- SKILL.md\n+++ SKILL.md\n@@ -7,4 +7,5 @@\n Brief the team in a paragraph.\n \n-- Make it lively.\n+- Write in plain text, with no asterisks.\n - Never mention salaries.\n+- End with a line that starts with Sources: and names what you used.","refused":[],"checklist":null}}');
CREATE TABLE owners_cases (
	name TEXT NOT NULL, 
	request TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	PRIMARY KEY (name, request)
);
CREATE TABLE patterns (
	id TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	signal_ids JSON NOT NULL, 
	seen JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "patterns" VALUES('40c22b5d3bc7b13c','without:emoji','["32c5bd489e9e08cd", "76de9d0f98ddf7bf", "47dff5504d5de8ee", "f7f785b93de4250a"]','["32c5bd489e9e08cd", "76de9d0f98ddf7bf", "47dff5504d5de8ee"]');
INSERT INTO "patterns" VALUES('be3c08e690b95901','without:tables','["32c5bd489e9e08cd", "76de9d0f98ddf7bf", "47dff5504d5de8ee", "f7f785b93de4250a"]','["32c5bd489e9e08cd", "76de9d0f98ddf7bf", "47dff5504d5de8ee"]');
INSERT INTO "patterns" VALUES('9f00925b760eb089','phrase:thrilled to announce','["32c5bd489e9e08cd", "76de9d0f98ddf7bf", "47dff5504d5de8ee", "f7f785b93de4250a"]','["32c5bd489e9e08cd", "76de9d0f98ddf7bf", "47dff5504d5de8ee"]');
INSERT INTO "patterns" VALUES('9f11acea5ebc63e0','instruction','["d6eba217b01cea7a"]','["d6eba217b01cea7a"]');
CREATE TABLE proposals (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	status TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	"into" TEXT, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "proposals" VALUES('91a480ae6b1da4cf','release-notes','63b7484c007c690b','live','backtested',NULL,'{"id":"91a480ae6b1da4cf","name":"release-notes","kind":"new_skill","targets":[{"harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project"}],"skill":null,"skill_name":"","subject":"release notes","example":"Write the release notes for 2.1","trigger":"When asked for the release notes, as in \"Write the release notes for 2.1\"","rules":[{"id":"no-emoji","text":"Do not use emoji; let the words carry the tone.","wrong":"🚀 Search is faster","right":"Search is faster","question":"Is it free of emoji?","check":{"type":"not_regex","pattern":"[\\x{1F000}-\\x{1FAFF}\\x{2600}-\\x{2712}\\x{2714}-\\x{27BF}\\x{2B50}\\x{2B06}\\x{23F0}-\\x{23FA}\\x{FE0F}]"},"is_judged":false,"place":null,"said":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","pattern":"40c22b5d3bc7b13c","evidence":["32c5bd489e9e08cd","76de9d0f98ddf7bf","47dff5504d5de8ee","f7f785b93de4250a"]},{"id":"no-tables","text":"Do not use tables; give each row a line or a sentence of its own.","wrong":"| Area | Change |\n|---|---|\n| Search | Faster |","right":"Search is faster.","question":"Is it free of tables?","check":{"type":"not_regex","pattern":"(?m)^[ \\t|]*:?-+:?[ \\t]*\\|[ \\t|:-]*$"},"is_judged":false,"place":null,"said":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","pattern":"be3c08e690b95901","evidence":["32c5bd489e9e08cd","76de9d0f98ddf7bf","47dff5504d5de8ee","f7f785b93de4250a"]},{"id":"no-thrilled-to-announce","text":"Do not write \"thrilled to announce\"; state the fact plainly.","wrong":"… thrilled to announce …","right":"(the same point, without those words)","question":"Is it free of \"thrilled to announce\"?","check":{"type":"not_regex","pattern":"(?i)\\bthrilled\\W+to\\W+announce\\b"},"is_judged":false,"place":null,"said":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","pattern":"9f00925b760eb089","evidence":["32c5bd489e9e08cd","76de9d0f98ddf7bf","47dff5504d5de8ee","f7f785b93de4250a"]}],"evidence":[{"id":"32c5bd489e9e08cd","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-1.jsonl","line":3,"session":"session-1","task":"65ae82afb2ce53d3","time":1797362010.784,"quote":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","fix":"","held_out":false,"supports":false},{"id":"76de9d0f98ddf7bf","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-2.jsonl","line":3,"session":"session-2","task":"7dad344ea4dd4028","time":1797370650.785,"quote":"Again with the emoji and the table. We are not thrilled to announce anything.","fix":"","held_out":false,"supports":false},{"id":"47dff5504d5de8ee","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-3.jsonl","line":3,"session":"session-3","task":"e541faa2c9f1534b","time":1797379290.785,"quote":"Same problem as last time, please redo it.","fix":"","held_out":false,"supports":false},{"id":"f7f785b93de4250a","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-4.jsonl","line":3,"session":"session-4","task":"0a4d88b1d6f0b125","time":1797387930.785,"quote":"You keep doing this: emoji, a table, that gushing opener.","fix":"","held_out":true,"supports":false}],"praised":[],"related_rules":[],"turned_down":[],"value":"4 corrections in 4 tasks (4.0 a week) that it could save.","cost_per_week":12.0,"harvest":"f00c31346bda4838a1b6436dd4a454bd","revision":null,"package":null,"tidying":null,"memory_file":""}');
INSERT INTO "proposals" VALUES('a5db540192943845','sign-commits','3df4600934102881','pending','',NULL,'{"id":"a5db540192943845","name":"sign-commits","kind":"memory_rule","targets":[{"harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project"}],"skill":null,"skill_name":"","subject":"","example":"","trigger":"In every conversation","rules":[{"id":"sign-commits","text":"Always sign commits.","wrong":"","right":"","question":"","check":null,"is_judged":false,"place":null,"said":"Always sign commits.","pattern":"9f11acea5ebc63e0","evidence":["d6eba217b01cea7a"]}],"evidence":[{"id":"d6eba217b01cea7a","kind":"instruction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-5.jsonl","line":1,"session":"session-5","task":"e14f5ef6b0ce170a","time":1797396532.444,"quote":"Always sign commits.","fix":"","held_out":false,"supports":false}],"praised":[],"related_rules":[],"turned_down":[],"value":"1 standing instruction, which the agent forgets when the conversation ends.","cost_per_week":2.0,"harvest":"6e8ce44ca0c143a4b51cfbc1dd336c66","revision":null,"package":null,"tidying":null,"memory_file":""}');
INSERT INTO "proposals" VALUES('6372577c7b8e4df0','digest','c6e60d70c6bd3424','pending','',NULL,'{"id":"6372577c7b8e4df0","name":"digest","kind":"new_skill","targets":[{"harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project"}],"skill":null,"skill_name":"","subject":"","example":"","trigger":"When this fits: Sends a digest","rules":[],"evidence":[],"praised":[],"related_rules":[],"turned_down":[],"value":"Written and submitted by the agent.","cost_per_week":0.0,"harvest":"","revision":null,"package":{"files":{"SKILL.md":"---\nname: digest\ndescription: Sends a digest.\n---\nSend it.\n"},"sources":[],"outside":[]},"tidying":null,"memory_file":""}');
INSERT INTO "proposals" VALUES('292a916eb16742e1bc8a5ed0213a7138','briefing-v2','96bb8aa181ad690c','live','proven',NULL,'{"id":"292a916eb16742e1bc8a5ed0213a7138","name":"briefing-v2","kind":"edit_skill","targets":[{"harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project"}],"skill":"/tmp/owner/project/.claude/skills/briefing/SKILL.md","skill_name":"briefing","subject":"","example":"","trigger":"When the skill briefing is loaded","rules":[],"evidence":[{"id":"21fbc79a76aad597","kind":"request","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-7.jsonl","line":1,"session":"session-7","task":"72fad3bab4834f75","time":1797413812.491,"quote":"Write a briefing on rent.","fix":"","held_out":false,"supports":false},{"id":"7a2a7bd41d1770a1","kind":"request","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-9.jsonl","line":1,"session":"session-9","task":"6a51003c198538d7","time":1797431092.491,"quote":"Write a briefing on pricing.","fix":"","held_out":false,"supports":false},{"id":"4d622bf2e5bb462d","kind":"request","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-11.jsonl","line":1,"session":"session-11","task":"be9f252619e86602","time":1797448372.491,"quote":"Write a briefing on security.","fix":"","held_out":false,"supports":false}],"praised":[],"related_rules":[],"turned_down":[],"value":"In a trial on 6 cases it passed 100%, against 0% without it, which is beyond chance.","cost_per_week":0.0,"harvest":"","revision":{"files":["/tmp/owner/project/.claude/skills/briefing/SKILL.md"],"base":"fd0208954ed0ca97","edits":[{"file":"SKILL.md","old":"- Make it lively.","new":"- Write in plain text, with no asterisks."},{"file":"SKILL.md","old":"","new":"- End with a line that starts with Sources: and names what you used."}],"description":"","checklist":null,"cause":"The skill leaves the format open.","aims":[{"id":"no-bold","question":"Is it free of bold?","check":{"type":"not_regex","pattern":"\\*\\*"},"evidence":[]},{"id":"sources","question":"Does it list sources?","check":{"type":"regex","pattern":"(?m)^Sources:"},"evidence":[]}],"untested":[],"diff":"--- SKILL.md\n+++ SKILL.md\n@@ -7,4 +7,5 @@\n Brief the team in a paragraph.\n \n-- Make it lively.\n+- Write in plain text, with no asterisks.\n - Never mention salaries.\n+- End with a line that starts with Sources: and names what you used."},"package":null,"tidying":null,"memory_file":""}');
CREATE TABLE rulebooks (
	path TEXT NOT NULL, 
	version TEXT NOT NULL, 
	rules TEXT NOT NULL, 
	PRIMARY KEY (path)
);
INSERT INTO "rulebooks" VALUES('/tmp/owner/project/.claude/skills/release-notes/SKILL.md','98a21c1ac1d4dc65','[{"id": "62809b4bdfc405e2", "text": "Is it free of emoji?", "check": {"type": "not_regex", "pattern": "[\\x{1F000}-\\x{1FAFF}\\x{2600}-\\x{2712}\\x{2714}-\\x{27BF}\\x{2B50}\\x{2B06}\\x{23F0}-\\x{23FA}\\x{FE0F}]"}, "since": 1799081332.435099}, {"id": "a1bd11d755a123ba", "text": "Is it free of tables?", "check": {"type": "not_regex", "pattern": "(?m)^[ \\t|]*:?-+:?[ \\t]*\\|[ \\t|:-]*$"}, "since": 1799081332.435099}, {"id": "6c389da5b70029ac", "text": "Is it free of \"thrilled to announce\"?", "check": {"type": "not_regex", "pattern": "(?i)\\bthrilled\\W+to\\W+announce\\b"}, "since": 1799081332.435099}, {"id": "6ffe4c4e3821abc3", "text": "Read `.learnings/ERRORS.md` and `.learnings/LEARNINGS.md` in the workspace for any newer corrections.", "check": null, "since": 1799081332.435099}, {"id": "4866b7875b34a6e8", "text": "Do not use emoji; let the words carry the tone.", "check": {"type": "not_regex", "pattern": "(?:[\\x{1F000}-\\x{1FAFF}\\x{2600}-\\x{2712}\\x{2714}-\\x{27BF}\\x{2B50}\\x{2B06}\\x{23F0}-\\x{23FA}\\x{FE0F}])"}, "since": 1799081332.435099}, {"id": "a692cebf4a0ea7f3", "text": "Do not use tables; give each row a line or a sentence of its own.", "check": {"type": "not_regex", "pattern": "(?:(?m)^[ \\t|]*:?-+:?[ \\t]*\\|[ \\t|:-]*$)"}, "since": 1799081332.435099}, {"id": "3bbcf793bd8c2786", "text": "Check your work against `checklist.json`, beside this file.", "check": null, "since": 1799081332.435099}, {"id": "fcd30a4035c880b8", "text": "Every answer must be yes; mend what is not, and keep the check out of your reply.", "check": null, "since": 1799081332.435099}]');
CREATE TABLE signals (
	conversation_id INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	body TEXT NOT NULL, 
	FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "signals" VALUES(5,'d6eba217b01cea7a','instruction',1797396532.444,'{"id":"d6eba217b01cea7a","kind":"instruction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-5","task":"e14f5ef6b0ce170a","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-5.jsonl","line":1,"time":1797396532.444,"text":"Always sign commits."}');
INSERT INTO "signals" VALUES(4,'f7f785b93de4250a','correction',1797387930.785,'{"id":"f7f785b93de4250a","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-4","task":"0a4d88b1d6f0b125","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-4.jsonl","line":3,"time":1797387930.785,"text":"You keep doing this: emoji, a table, that gushing opener.","case":{"request":"Write the release notes for 2.3: Uploads resume after a lost connection.","output":{"text":"🎉 We''re thrilled to announce version 2.3.\n\n| Area | Change |\n|---|---|\n| App | Uploads resume after a lost connection |"},"rewrite":{"text":"Version 2.3 is out. Uploads resume after a lost connection."}}}');
INSERT INTO "signals" VALUES(3,'47dff5504d5de8ee','correction',1797379290.785,'{"id":"47dff5504d5de8ee","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-3","task":"e541faa2c9f1534b","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-3.jsonl","line":3,"time":1797379290.785,"text":"Same problem as last time, please redo it.","cause":"symptom","case":{"request":"Write the release notes for 2.2: The calendar remembers your time zone.","output":{"text":"🎉 We''re thrilled to announce version 2.2.\n\n| Area | Change |\n|---|---|\n| App | The calendar remembers your time zone |"},"rewrite":{"text":"Version 2.2 is out. The calendar remembers your time zone."}}}');
INSERT INTO "signals" VALUES(2,'76de9d0f98ddf7bf','correction',1797370650.785,'{"id":"76de9d0f98ddf7bf","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-2","task":"7dad344ea4dd4028","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-2.jsonl","line":3,"time":1797370650.785,"text":"Again with the emoji and the table. We are not thrilled to announce anything.","case":{"request":"Write the release notes for 2.1: Exports keep their column order.","output":{"text":"🎉 We''re thrilled to announce version 2.1.\n\n| Area | Change |\n|---|---|\n| App | Exports keep their column order |"},"rewrite":{"text":"Version 2.1 is out. Exports keep their column order."}}}');
INSERT INTO "signals" VALUES(1,'32c5bd489e9e08cd','correction',1797362010.784,'{"id":"32c5bd489e9e08cd","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-1","task":"65ae82afb2ce53d3","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-1.jsonl","line":3,"time":1797362010.784,"text":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","case":{"request":"Write the release notes for 2.0: Search returns results twice as fast.","output":{"text":"🎉 We''re thrilled to announce version 2.0.\n\n| Area | Change |\n|---|---|\n| App | Search returns results twice as fast |"},"rewrite":{"text":"Version 2.0 is out. Search returns results twice as fast."}}}');
CREATE TABLE sources (
	id INTEGER NOT NULL, 
	path TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	skipped JSON NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (path)
);
INSERT INTO "sources" VALUES(1,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-1.jsonl','b2a9b173ff25b34c','[]');
INSERT INTO "sources" VALUES(2,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-2.jsonl','4c84adb12bb11044','[]');
INSERT INTO "sources" VALUES(3,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-3.jsonl','7bbe2c5fe80dc8da','[]');
INSERT INTO "sources" VALUES(4,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-4.jsonl','94ceb8355be78db9','[]');
INSERT INTO "sources" VALUES(5,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-5.jsonl','ebe25cdc6ad750be','[]');
INSERT INTO "sources" VALUES(6,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-10.jsonl','0fb82ae97f74a6bb','[]');
INSERT INTO "sources" VALUES(7,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-11.jsonl','8775cb2a083ef026','[]');
INSERT INTO "sources" VALUES(8,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-6.jsonl','d2eaac018c09455f','[]');
INSERT INTO "sources" VALUES(9,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-7.jsonl','f225796402c72fa2','[]');
INSERT INTO "sources" VALUES(10,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-8.jsonl','b2735dd62763079a','[]');
INSERT INTO "sources" VALUES(11,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-9.jsonl','7a561a934d6e5df5','[]');
CREATE TABLE vectors (
	"key" TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE verdicts (
	id INTEGER NOT NULL, 
	proposal_id TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(proposal_id) REFERENCES proposals (id) ON DELETE CASCADE
);
INSERT INTO "verdicts" VALUES(1,'91a480ae6b1da4cf',1.79908133242723250388e+09,'{"outcome":"backtested","reason":"Its checks caught 3 of 3 held-out failures, and 3 of 3 checks on accepted work passed. This shows the checks are right. Name a model to test that an agent complies.","pass_rate":1.0,"backtest":{"failures":3,"caught":3,"accepted":3,"passed":3,"problems":[]},"trial":null}');
INSERT INTO "verdicts" VALUES(2,'292a916eb16742e1bc8a5ed0213a7138',1.79908133557721900937e+09,'{"outcome":"proven","reason":"In a trial on 6 cases it passed 100%, against 0% without it, which is beyond chance.","pass_rate":1.0,"backtest":null,"trial":{"cases":["held out","held out","held out","seen","seen","seen"],"planned":12,"schedule":[[0,0],[0,1],[0,2],[0,3],[0,4],[0,5]],"pairs":[{"slot":[0,0],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,1],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,2],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,3],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,4],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}},{"slot":[0,5],"baseline":{"no-bold":false,"sources":false},"changed":{"no-bold":true,"sources":true}}],"error":"","example":{"request":"Write a briefing on security.","baseline":"[Skill] skill=briefing\nSpending on security is **up** this quarter, and security needs a closer look.","changed":"[Skill] skill=briefing\nSpending on security is up this quarter, and security needs a closer look.\nSources: the security ledger"},"cost":{"runs":12,"reused":0,"calls":12,"tokens":1200,"dollars":0.0,"seconds":0.11794730700057698}}}');
CREATE TABLE watches (
	change_id INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (change_id), 
	FOREIGN KEY(change_id) REFERENCES changes (id) ON DELETE CASCADE
);
INSERT INTO "watches" VALUES(1,'{"change_id":1,"name":"release-notes","proposal_id":"91a480ae6b1da4cf","time":1799081332.43194,"effect":"not enough data","failure":"no-emoji or no-tables or no-thrilled-to-announce failed","before":{"conversations":4,"failed":4},"after":{"conversations":0,"failed":0},"loaded":0,"weeks":{"-3":{"conversations":4,"failed":4}},"action":"","is_closed":false}');
INSERT INTO "watches" VALUES(3,'{"change_id":3,"name":"briefing","proposal_id":"292a916eb16742e1bc8a5ed0213a7138","time":1799081335.5839934,"effect":"not enough data","failure":"no-bold or sources failed","before":{"conversations":6,"failed":6},"after":{"conversations":0,"failed":0},"loaded":0,"weeks":{"-3":{"conversations":6,"failed":6}},"action":"","is_closed":false}');
CREATE INDEX ix_answers_session ON answers (session);
CREATE INDEX ix_changes_name ON changes (name);
CREATE INDEX ix_model_calls_job ON model_calls (job);
CREATE INDEX ix_conversations_source_id ON conversations (source_id);
CREATE INDEX ix_signals_conversation_id ON signals (conversation_id);
CREATE INDEX ix_signals_id ON signals (id);
CREATE INDEX ix_optimizations_path ON optimizations (path);
COMMIT;
