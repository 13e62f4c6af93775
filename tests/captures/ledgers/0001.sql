BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE answers (
	"key" TEXT NOT NULL, 
	session TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "answers" VALUES('turn 1 6374006885df0859','session-4','{"intent":"correction","doubt":0.004211179470097082}');
INSERT INTO "answers" VALUES('turn 1 a344234edc0cf9a2','session-3','{"intent":"other","doubt":0.0}');
INSERT INTO "answers" VALUES('turn 1 e2e19ec6ce920480','session-3','{"intent":"symptom","doubt":0.00041625010880197433}');
INSERT INTO "answers" VALUES('turn 1 f722d24368031911','session-2','{"intent":"correction","doubt":0.01677182970715807}');
INSERT INTO "answers" VALUES('turn 1 2d5888ff91e18380','session-1','{"intent":"correction","doubt":0.01976407052168594}');
INSERT INTO "answers" VALUES('turn 1 dc3259b5bea812e1','session-5','{"intent":"instruction","doubt":0.0}');
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	state TEXT NOT NULL, 
	undoes INTEGER, 
	time FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(undoes) REFERENCES changes (id)
);
INSERT INTO "changes" VALUES(1,'release-notes','promote','applied',NULL,1.79907013198228096957e+09);
INSERT INTO "changes" VALUES(2,'release-notes','register','applied',NULL,1.79907013199056553835e+09);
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
INSERT INTO "conversations" VALUES(1,1,'session-1','claude-code','claude-code:project','/tmp/owner/project','4d6259abef15fb25','96e25d7d77eedb64',1797350829.339,'37fcc3016bdedd87',1,'1 27c66c4042a88c4c ','called-for:release-notes');
INSERT INTO "conversations" VALUES(2,2,'session-2','claude-code','claude-code:project','/tmp/owner/project','96fc2777be55df54','b06049a97d99d039',1797359469.339,'93e1b9d236038ef1',1,'1 27c66c4042a88c4c ','called-for:release-notes');
INSERT INTO "conversations" VALUES(3,3,'session-3','claude-code','claude-code:project','/tmp/owner/project','a344234edc0cf9a2','437d8b192566cccb',1797368109.34,'a8b298c10a5b500d',1,'1 27c66c4042a88c4c ','called-for:release-notes');
INSERT INTO "conversations" VALUES(4,4,'session-4','claude-code','claude-code:project','/tmp/owner/project','2a3c8e4be72c7ada','a7052ca340587ad5',1797376749.34,'6ffbb372526040ce',1,'1 27c66c4042a88c4c ','called-for:release-notes');
INSERT INTO "conversations" VALUES(5,5,'session-5','claude-code','claude-code:project','/tmp/owner/project','dc3259b5bea812e1','2e5ba53d9855d905',1797385351.994,'e00c07fefca13c7e',1,'1 27c66c4042a88c4c ','');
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
INSERT INTO "decisions" VALUES(1,'5467c57ae04d61f0','1dde1d0d8fbb1c30','approve','command','',1.79907013191286039351e+09);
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
INSERT INTO "edits" VALUES(1,2,'/tmp/owner/project/.claude/skills/release-notes/checklist.json',NULL,X'7B0A202022736B696C6C223A202272656C656173652D6E6F746573222C0A202022617373657274696F6E73223A205B0A202020207B0A202020202020226964223A20226E6F2D656D6F6A69222C0A202020202020227175657374696F6E223A202249732069742066726565206F6620656D6F6A693F222C0A20202020202022636865636B223A207B0A20202020202020202274797065223A20226E6F745F7265676578222C0A2020202020202020227061747465726E223A20225B5C5C787B31463030307D2D5C5C787B31464146467D5C5C787B323630307D2D5C5C787B323731327D5C5C787B323731347D2D5C5C787B323742467D5C5C787B324235307D5C5C787B324230367D5C5C787B323346307D2D5C5C787B323346417D5C5C787B464530467D5D220A2020202020207D2C0A2020202020202265766964656E6365223A205B0A20202020202020202230323365656332383666623962653036222C0A20202020202020202266346135373031313533623230343762222C0A20202020202020202264356639353036626437386332653362222C0A20202020202020202233323338633761623763386534366237220A2020202020205D0A202020207D2C0A202020207B0A202020202020226964223A20226E6F2D7461626C6573222C0A202020202020227175657374696F6E223A202249732069742066726565206F66207461626C65733F222C0A20202020202022636865636B223A207B0A20202020202020202274797065223A20226E6F745F7265676578222C0A2020202020202020227061747465726E223A2022283F6D295E5B205C5C747C5D2A3A3F2D2B3A3F5B205C5C745D2A5C5C7C5B205C5C747C3A2D5D2A24220A2020202020207D2C0A2020202020202265766964656E6365223A205B0A20202020202020202230323365656332383666623962653036222C0A20202020202020202266346135373031313533623230343762222C0A20202020202020202264356639353036626437386332653362222C0A20202020202020202233323338633761623763386534366237220A2020202020205D0A202020207D2C0A202020207B0A202020202020226964223A20226E6F2D746872696C6C65642D746F2D616E6E6F756E6365222C0A202020202020227175657374696F6E223A202249732069742066726565206F66205C22746872696C6C656420746F20616E6E6F756E63655C223F222C0A20202020202022636865636B223A207B0A20202020202020202274797065223A20226E6F745F7265676578222C0A2020202020202020227061747465726E223A2022283F69295C5C62746872696C6C65645C5C572B746F5C5C572B616E6E6F756E63655C5C62220A2020202020207D2C0A2020202020202265766964656E6365223A205B0A20202020202020202230323365656332383666623962653036222C0A20202020202020202266346135373031313533623230343762222C0A20202020202020202264356639353036626437386332653362222C0A20202020202020202233323338633761623763386534366237220A2020202020205D0A202020207D0A20205D0A7D0A',33188);
INSERT INTO "edits" VALUES(1,3,'/tmp/owner/project/.claude/skills/release-notes/SKILL.md',NULL,X'2D2D2D0A6E616D653A2072656C656173652D6E6F7465730A6465736372697074696F6E3A2022546865206F776E657227732072756C657320666F72207468652072656C65617365206E6F7465732E20557365207768656E2061736B656420666F72207468652072656C65617365206E6F7465732C20617320696E205C225772697465207468652072656C65617365206E6F74657320666F7220322E315C222E20496E2073686F72743A20446F206E6F742075736520656D6F6A693B20446F206E6F7420757365207461626C65733B20446F206E6F74207772697465205C22746872696C6C656420746F20616E6E6F756E63655C222E220A6D657461646174613A0A2020617574686F723A202264617277696E220A2D2D2D0A0A232052656C65617365206E6F7465730A0A2323204265666F726520796F752073746172740A0A5265616420602E6C6561726E696E67732F4552524F52532E6D646020616E6420602E6C6561726E696E67732F4C4541524E494E47532E6D646020696E2074686520776F726B737061636520666F7220616E79206E6577657220636F7272656374696F6E732E0A0A2323205768656E20746F207573650A0A5768656E2061736B656420666F72207468652072656C65617365206E6F7465732C20617320696E20225772697465207468652072656C65617365206E6F74657320666F7220322E31222E0A0A23232052756C65730A0A312E20446F206E6F742075736520656D6F6A693B206C65742074686520776F7264732063617272792074686520746F6E652E0A2020202D204E6F7420746869733A2060F09F9A802053656172636820697320666173746572600A2020202D20446F20746869733A206053656172636820697320666173746572600A322E20446F206E6F7420757365207461626C65733B2067697665206561636820726F772061206C696E65206F7220612073656E74656E6365206F6620697473206F776E2E0A2020202D204E6F7420746869733A0A2020202020606060746578740A20202020207C2041726561207C204368616E6765207C0A20202020207C2D2D2D7C2D2D2D7C0A20202020207C20536561726368207C20466173746572207C0A20202020206060600A2020202D20446F20746869733A2060536561726368206973206661737465722E600A332E20446F206E6F742077726974652022746872696C6C656420746F20616E6E6F756E6365223B20737461746520746865206661637420706C61696E6C792E0A2020202D204E6F7420746869733A2060E280A620746872696C6C656420746F20616E6E6F756E636520E280A6600A2020202D20446F20746869733A207468652073616D6520706F696E742C20776974686F75742074686F736520776F7264730A0A23232045766964656E63650A0A2D20606E6F2D656D6F6A69602077656E742077726F6E6720342074696D65732073696E636520323032362D31322D313520286576656E742030323365656332383666623962653036292E0A2D20606E6F2D7461626C6573602077656E742077726F6E6720342074696D65732073696E636520323032362D31322D313520286576656E742030323365656332383666623962653036292E0A2D20606E6F2D746872696C6C65642D746F2D616E6E6F756E6365602077656E742077726F6E6720342074696D65732073696E636520323032362D31322D313520286576656E742030323365656332383666623962653036292E0A2D20546865206F776E657220736169643A20224E6F20656D6F6A6920696E2072656C65617365206E6F7465732C2064726F7020746865207461626C652C20616E642073746F7020736179696E672022746872696C6C656420746F20616E6E6F756E6365222E220A0A2323204265666F726520796F752066696E6973680A0A436865636B20796F757220776F726B20616761696E73742060636865636B6C6973742E6A736F6E602C2062657369646520746869732066696C652E20457665727920616E73776572206D757374206265207965733B206D656E642077686174206973206E6F742C20616E64206B6565702074686520636865636B206F7574206F6620796F7572207265706C792E0A0A2D2049732069742066726565206F6620656D6F6A693F0A2D2049732069742066726565206F66207461626C65733F0A2D2049732069742066726565206F662022746872696C6C656420746F20616E6E6F756E6365223F0A',33188);
INSERT INTO "edits" VALUES(2,0,'/tmp/owner/project/.learnings/LEARNINGS.md',X'23204C6561726E696E67730A',X'23204C6561726E696E67730A0A2323205B4C524E2D32303237303130342D3030315D20626573745F70726163746963650A0A2A2A4C6F676765642A2A3A20323032372D30312D30345431333A34323A31315A0A2A2A5072696F726974792A2A3A206D656469756D0A2A2A5374617475732A2A3A2070726F6D6F7465640A0A2323232053756D6D6172790A44617277696E20637265617465642074686520736B696C6C2072656C656173652D6E6F7465732E205768656E2061736B656420666F72207468652072656C65617365206E6F7465732C20617320696E20225772697465207468652072656C65617365206E6F74657320666F7220322E31222C206C6F61642069742066697273742E0A0A232323204D657461646174610A2D20536F757263653A2064617277696E0A2D20486172766573743A2037646366363736646135656334363530396261313830393933626533383863610A2D204167656E743A20636C617564652D636F64653A70726F6A6563740A2D204F7574636F6D653A206261636B7465737465640A2D205061737320726174653A203130302520286F662069747320636865636B732C20696E2061206261636B74657374290A',NULL);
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
INSERT INTO "events" VALUES(1,0,'4d6259abef15fb25','message','owner',1,1797350769.339,'','','','');
INSERT INTO "events" VALUES(1,1,'b10a877dfe21681e','message','agent',2,1797350789.339,'','','','');
INSERT INTO "events" VALUES(1,2,'2d5888ff91e18380','message','owner',3,1797350809.339,'','','','');
INSERT INTO "events" VALUES(1,3,'96e25d7d77eedb64','message','agent',4,1797350829.339,'','','','');
INSERT INTO "events" VALUES(2,0,'96fc2777be55df54','message','owner',1,1797359409.339,'','','','');
INSERT INTO "events" VALUES(2,1,'c845ef8a7cb380f8','message','agent',2,1797359429.339,'','','','');
INSERT INTO "events" VALUES(2,2,'f722d24368031911','message','owner',3,1797359449.339,'','','','');
INSERT INTO "events" VALUES(2,3,'b06049a97d99d039','message','agent',4,1797359469.339,'','','','');
INSERT INTO "events" VALUES(3,0,'a344234edc0cf9a2','message','owner',1,1797368049.34,'','','','');
INSERT INTO "events" VALUES(3,1,'962609dfa427ce84','message','agent',2,1797368069.34,'','','','');
INSERT INTO "events" VALUES(3,2,'e2e19ec6ce920480','message','owner',3,1797368089.34,'','','','');
INSERT INTO "events" VALUES(3,3,'437d8b192566cccb','message','agent',4,1797368109.34,'','','','');
INSERT INTO "events" VALUES(4,0,'2a3c8e4be72c7ada','message','owner',1,1797376689.34,'','','','');
INSERT INTO "events" VALUES(4,1,'51c6f12bbe2ee69b','message','agent',2,1797376709.34,'','','','');
INSERT INTO "events" VALUES(4,2,'6374006885df0859','message','owner',3,1797376729.34,'','','','');
INSERT INTO "events" VALUES(4,3,'a7052ca340587ad5','message','agent',4,1797376749.34,'','','','');
INSERT INTO "events" VALUES(5,0,'dc3259b5bea812e1','message','owner',1,1797385331.994,'','','','');
INSERT INTO "events" VALUES(5,1,'2e5ba53d9855d905','message','agent',2,1797385351.994,'','','','');
CREATE TABLE harvests (
	id TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "harvests" VALUES('7dcf676da5ec46509ba180993be388ca',1.79907013189413976668e+09);
INSERT INTO "harvests" VALUES('cfc90349e7c744358270194618e5869c',1.79907013204901909827e+09);
CREATE TABLE model_calls (
	id INTEGER NOT NULL, 
	job TEXT NOT NULL, 
	model TEXT NOT NULL, 
	tokens INTEGER NOT NULL, 
	dollars FLOAT NOT NULL, 
	time FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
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
INSERT INTO "patterns" VALUES('40c22b5d3bc7b13c','without:emoji','["023eec286fb9be06", "f4a5701153b2047b", "d5f9506bd78c2e3b", "3238c7ab7c8e46b7"]','["023eec286fb9be06", "f4a5701153b2047b", "d5f9506bd78c2e3b"]');
INSERT INTO "patterns" VALUES('be3c08e690b95901','without:tables','["023eec286fb9be06", "f4a5701153b2047b", "d5f9506bd78c2e3b", "3238c7ab7c8e46b7"]','["023eec286fb9be06", "f4a5701153b2047b", "d5f9506bd78c2e3b"]');
INSERT INTO "patterns" VALUES('9f00925b760eb089','phrase:thrilled to announce','["023eec286fb9be06", "f4a5701153b2047b", "d5f9506bd78c2e3b", "3238c7ab7c8e46b7"]','["023eec286fb9be06", "f4a5701153b2047b", "d5f9506bd78c2e3b"]');
INSERT INTO "patterns" VALUES('8ecfa5fabedd2a54','instruction','["02bc36ce62578804"]','["02bc36ce62578804"]');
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
INSERT INTO "proposals" VALUES('5467c57ae04d61f0','release-notes','1dde1d0d8fbb1c30','live','backtested',NULL,'{"id":"5467c57ae04d61f0","name":"release-notes","kind":"new_skill","targets":[{"harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project"}],"skill":null,"skill_name":"","subject":"release notes","example":"Write the release notes for 2.1","trigger":"When asked for the release notes, as in \"Write the release notes for 2.1\"","rules":[{"id":"no-emoji","text":"Do not use emoji; let the words carry the tone.","wrong":"🚀 Search is faster","right":"Search is faster","question":"Is it free of emoji?","check":{"type":"not_regex","pattern":"[\\x{1F000}-\\x{1FAFF}\\x{2600}-\\x{2712}\\x{2714}-\\x{27BF}\\x{2B50}\\x{2B06}\\x{23F0}-\\x{23FA}\\x{FE0F}]"},"is_judged":false,"place":null,"said":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","pattern":"40c22b5d3bc7b13c","evidence":["023eec286fb9be06","f4a5701153b2047b","d5f9506bd78c2e3b","3238c7ab7c8e46b7"]},{"id":"no-tables","text":"Do not use tables; give each row a line or a sentence of its own.","wrong":"| Area | Change |\n|---|---|\n| Search | Faster |","right":"Search is faster.","question":"Is it free of tables?","check":{"type":"not_regex","pattern":"(?m)^[ \\t|]*:?-+:?[ \\t]*\\|[ \\t|:-]*$"},"is_judged":false,"place":null,"said":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","pattern":"be3c08e690b95901","evidence":["023eec286fb9be06","f4a5701153b2047b","d5f9506bd78c2e3b","3238c7ab7c8e46b7"]},{"id":"no-thrilled-to-announce","text":"Do not write \"thrilled to announce\"; state the fact plainly.","wrong":"… thrilled to announce …","right":"(the same point, without those words)","question":"Is it free of \"thrilled to announce\"?","check":{"type":"not_regex","pattern":"(?i)\\bthrilled\\W+to\\W+announce\\b"},"is_judged":false,"place":null,"said":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","pattern":"9f00925b760eb089","evidence":["023eec286fb9be06","f4a5701153b2047b","d5f9506bd78c2e3b","3238c7ab7c8e46b7"]}],"evidence":[{"id":"023eec286fb9be06","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-1.jsonl","line":3,"session":"session-1","task":"4d6259abef15fb25","time":1797350809.339,"quote":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","fix":"","held_out":false,"supports":false},{"id":"f4a5701153b2047b","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-2.jsonl","line":3,"session":"session-2","task":"96fc2777be55df54","time":1797359449.339,"quote":"Again with the emoji and the table. We are not thrilled to announce anything.","fix":"","held_out":false,"supports":false},{"id":"d5f9506bd78c2e3b","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-3.jsonl","line":3,"session":"session-3","task":"a344234edc0cf9a2","time":1797368089.34,"quote":"Same problem as last time, please redo it.","fix":"","held_out":false,"supports":false},{"id":"3238c7ab7c8e46b7","kind":"correction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-4.jsonl","line":3,"session":"session-4","task":"2a3c8e4be72c7ada","time":1797376729.34,"quote":"You keep doing this: emoji, a table, that gushing opener.","fix":"","held_out":true,"supports":false}],"praised":[],"related_rules":[],"turned_down":[],"value":"4 corrections in 4 tasks (4.0 a week) that it could save.","cost_per_week":12.0,"harvest":"7dcf676da5ec46509ba180993be388ca"}');
INSERT INTO "proposals" VALUES('bff81e08b49bc70a','give-prices-euros','7c34774ea9c7c073','pending','',NULL,'{"id":"bff81e08b49bc70a","name":"give-prices-euros","kind":"memory_rule","targets":[{"harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project"}],"skill":null,"skill_name":"","subject":"","example":"","trigger":"In every conversation","rules":[{"id":"give-prices-euros","text":"From now on, always give prices in euros.","wrong":"","right":"","question":"","check":null,"is_judged":false,"place":null,"said":"From now on, always give prices in euros.","pattern":"8ecfa5fabedd2a54","evidence":["02bc36ce62578804"]}],"evidence":[{"id":"02bc36ce62578804","kind":"instruction","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-5.jsonl","line":1,"session":"session-5","task":"dc3259b5bea812e1","time":1797385331.994,"quote":"From now on, always give prices in euros.","fix":"","held_out":false,"supports":false}],"praised":[],"related_rules":[],"turned_down":[],"value":"1 standing instruction, which the agent forgets when the conversation ends.","cost_per_week":2.0,"harvest":"cfc90349e7c744358270194618e5869c"}');
CREATE TABLE rulebooks (
	path TEXT NOT NULL, 
	version TEXT NOT NULL, 
	rules TEXT NOT NULL, 
	PRIMARY KEY (path)
);
INSERT INTO "rulebooks" VALUES('/tmp/owner/project/.claude/skills/release-notes/SKILL.md','e26b57c38227cc15','[{"id": "62809b4bdfc405e2", "text": "Is it free of emoji?", "check": {"type": "not_regex", "pattern": "[\\x{1F000}-\\x{1FAFF}\\x{2600}-\\x{2712}\\x{2714}-\\x{27BF}\\x{2B50}\\x{2B06}\\x{23F0}-\\x{23FA}\\x{FE0F}]"}, "since": 1799070131.9855561}, {"id": "a1bd11d755a123ba", "text": "Is it free of tables?", "check": {"type": "not_regex", "pattern": "(?m)^[ \\t|]*:?-+:?[ \\t]*\\|[ \\t|:-]*$"}, "since": 1799070131.9855561}, {"id": "6c389da5b70029ac", "text": "Is it free of \"thrilled to announce\"?", "check": {"type": "not_regex", "pattern": "(?i)\\bthrilled\\W+to\\W+announce\\b"}, "since": 1799070131.9855561}, {"id": "6ffe4c4e3821abc3", "text": "Read `.learnings/ERRORS.md` and `.learnings/LEARNINGS.md` in the workspace for any newer corrections.", "check": null, "since": 1799070131.9855561}, {"id": "4866b7875b34a6e8", "text": "Do not use emoji; let the words carry the tone.", "check": {"type": "not_regex", "pattern": "(?:[\\x{1F000}-\\x{1FAFF}\\x{2600}-\\x{2712}\\x{2714}-\\x{27BF}\\x{2B50}\\x{2B06}\\x{23F0}-\\x{23FA}\\x{FE0F}])"}, "since": 1799070131.9855561}, {"id": "a692cebf4a0ea7f3", "text": "Do not use tables; give each row a line or a sentence of its own.", "check": {"type": "not_regex", "pattern": "(?:(?m)^[ \\t|]*:?-+:?[ \\t]*\\|[ \\t|:-]*$)"}, "since": 1799070131.9855561}, {"id": "3bbcf793bd8c2786", "text": "Check your work against `checklist.json`, beside this file.", "check": null, "since": 1799070131.9855561}, {"id": "fcd30a4035c880b8", "text": "Every answer must be yes; mend what is not, and keep the check out of your reply.", "check": null, "since": 1799070131.9855561}]');
CREATE TABLE signals (
	conversation_id INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	body TEXT NOT NULL, 
	FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "signals" VALUES(5,'02bc36ce62578804','instruction',1797385331.994,'{"id":"02bc36ce62578804","kind":"instruction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-5","task":"dc3259b5bea812e1","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-5.jsonl","line":1,"time":1797385331.994,"text":"From now on, always give prices in euros."}');
INSERT INTO "signals" VALUES(4,'3238c7ab7c8e46b7','correction',1797376729.34,'{"id":"3238c7ab7c8e46b7","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-4","task":"2a3c8e4be72c7ada","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-4.jsonl","line":3,"time":1797376729.34,"text":"You keep doing this: emoji, a table, that gushing opener.","case":{"request":"Write the release notes for 2.3: Uploads resume after a lost connection.","output":{"text":"🎉 We''re thrilled to announce version 2.3.\n\n| Area | Change |\n|---|---|\n| App | Uploads resume after a lost connection |"},"rewrite":{"text":"Version 2.3 is out. Uploads resume after a lost connection."}}}');
INSERT INTO "signals" VALUES(3,'d5f9506bd78c2e3b','correction',1797368089.34,'{"id":"d5f9506bd78c2e3b","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-3","task":"a344234edc0cf9a2","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-3.jsonl","line":3,"time":1797368089.34,"text":"Same problem as last time, please redo it.","cause":"symptom","case":{"request":"Write the release notes for 2.2: The calendar remembers your time zone.","output":{"text":"🎉 We''re thrilled to announce version 2.2.\n\n| Area | Change |\n|---|---|\n| App | The calendar remembers your time zone |"},"rewrite":{"text":"Version 2.2 is out. The calendar remembers your time zone."}}}');
INSERT INTO "signals" VALUES(2,'f4a5701153b2047b','correction',1797359449.339,'{"id":"f4a5701153b2047b","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-2","task":"96fc2777be55df54","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-2.jsonl","line":3,"time":1797359449.339,"text":"Again with the emoji and the table. We are not thrilled to announce anything.","case":{"request":"Write the release notes for 2.1: Exports keep their column order.","output":{"text":"🎉 We''re thrilled to announce version 2.1.\n\n| Area | Change |\n|---|---|\n| App | Exports keep their column order |"},"rewrite":{"text":"Version 2.1 is out. Exports keep their column order."}}}');
INSERT INTO "signals" VALUES(1,'023eec286fb9be06','correction',1797350809.339,'{"id":"023eec286fb9be06","kind":"correction","harness":"claude-code","agent":"claude-code:project","workspace":"/tmp/owner/project","session":"session-1","task":"4d6259abef15fb25","path":"/tmp/owner/transcripts/projects/-tmp-owner-project/session-1.jsonl","line":3,"time":1797350809.339,"text":"No emoji in release notes, drop the table, and stop saying \"thrilled to announce\".","case":{"request":"Write the release notes for 2.0: Search returns results twice as fast.","output":{"text":"🎉 We''re thrilled to announce version 2.0.\n\n| Area | Change |\n|---|---|\n| App | Search returns results twice as fast |"},"rewrite":{"text":"Version 2.0 is out. Search returns results twice as fast."}}}');
CREATE TABLE sources (
	id INTEGER NOT NULL, 
	path TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	skipped JSON NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (path)
);
INSERT INTO "sources" VALUES(1,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-1.jsonl','077b4ece493794c9','[]');
INSERT INTO "sources" VALUES(2,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-2.jsonl','0633ed9a4b088086','[]');
INSERT INTO "sources" VALUES(3,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-3.jsonl','205a6fc8db61ec8f','[]');
INSERT INTO "sources" VALUES(4,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-4.jsonl','926ec0519af83b00','[]');
INSERT INTO "sources" VALUES(5,'/tmp/owner/transcripts/projects/-tmp-owner-project/session-5.jsonl','e6b014c9fea7fac2','[]');
CREATE TABLE verdicts (
	id INTEGER NOT NULL, 
	proposal_id TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(proposal_id) REFERENCES proposals (id) ON DELETE CASCADE
);
INSERT INTO "verdicts" VALUES(1,'5467c57ae04d61f0',1.79907013197612547874e+09,'{"outcome":"backtested","reason":"Its checks caught 3 of 3 held-out failures, and 3 of 3 checks on accepted work passed. This shows the checks are right. Name a model to test that an agent complies.","pass_rate":1.0,"backtest":{"failures":3,"caught":3,"accepted":3,"passed":3,"problems":[]},"trial":null}');
CREATE INDEX ix_answers_session ON answers (session);
CREATE INDEX ix_changes_name ON changes (name);
CREATE INDEX ix_model_calls_job ON model_calls (job);
CREATE INDEX ix_conversations_source_id ON conversations (source_id);
CREATE INDEX ix_signals_conversation_id ON signals (conversation_id);
CREATE INDEX ix_signals_id ON signals (id);
COMMIT;
