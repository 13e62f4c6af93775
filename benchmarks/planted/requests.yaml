# Two user requests for each skill of the marketing library; model-written and model-labelled.
ab-testing:
  - "I showed half our visitors a shorter checkout and after nine days it's at 3.4% against 3.1%, with about 4,000 people in each group. Can I call it, or is that noise?"
  - "I want to split test two headlines on our payroll app's homepage. We get 11,000 visits a month and 2% start a trial, so how long would it have to run?"
ad-creative:
  - "Our three Facebook ads for the cooling pillow have run since March and clicks have halved. Give me 25 new hooks with body text, spread over a few different angles."
  - "I need 15 headlines of 30 characters or fewer and four descriptions for our emergency plumber search ad. The ones mentioning a one-hour arrival did best last time."
ads:
  - "I'm putting $6,000 a month into Google for our dental scheduling software and each demo costs us $410. It's all broad match in one campaign. How would you restructure it?"
  - "We have $15k to reach HR directors at mid-sized manufacturers this quarter. Should it go to LinkedIn or Meta, and who exactly do I target?"
ai-seo:
  - "When I ask ChatGPT for the best inventory software for bakeries it names three rivals and never us, though we're second on Google. How do we get into that answer?"
  - "Our tax guides lost a third of their clicks once AI Overviews started appearing above them. I'd like to rework them so we're at least the source being cited."
analytics:
  - "Shopify says we had 312 orders last month but GA4 shows 540 purchases. I think the tag fires twice. Help me sort it out."
  - "I can't tell whether our trial users come from the newsletter, the podcast or search, because nearly all show up as direct. What should we record on our Next.js site, and how should I tag the links?"
aso:
  - "My sleep tracker gets 40,000 impressions a month on the iPhone store and only 600 installs. Would you go over the title, subtitle and screenshots?"
  - "We fell from 4th to 27th for 'budget planner' on Google Play after I renamed the app. What should I change in the listing?"
churn-prevention:
  - "About 9% of our coffee subscribers leave every month, and right now it's one button and they're gone. I'd like to ask why and let them skip a month instead."
  - "We lost $7,200 in MRR last quarter purely to expired and declined cards. We're on Stripe with the default settings. How do I get that money back?"
co-marketing:
  - "We sell booking software to 900 yoga studios. Which other companies serve the same owners without competing with us, and what could we run together?"
  - "An accounting tool we integrate with suggested a joint webinar, but their list is five times ours. Help me propose a fair way to share the work and the leads."
cold-email:
  - "I wrote to 400 warehouse managers who've never heard of us about our forklift sensors and got two replies. Can you redo the message and add three nudges for those who stay silent?"
  - "I run a two-person video studio and want to approach heads of marketing at newly funded fintechs. Draft a first outreach email that doesn't sound like a template."
community-marketing:
  - "Our Discord for indie game composers has 2,300 members, and I'm the only one who ever posts. How do I get them talking to each other?"
  - "Customers of our CNC software keep asking for a place to swap tips. I can give it five hours a week, so where should it live and how do I seed it with the first fifty people?"
competitor-profiling:
  - "I have the websites of five other vet clinic software vendors. Go through each and write up what they charge, who they sell to and where they look weak, in the same format."
  - "A new rival in freight quoting came up on four calls this month and I know nothing about them. Dig through their site and reviews and give me a dossier."
competitors:
  - "Around 1,900 people a month search for an alternative to Zendesk, and our helpdesk costs half as much. I want a page that catches them and is honest about what we lack."
  - "Buyers keep asking how our whiteboard differs from Miro. Draft something for our site that puts the two side by side and says who should pick which."
content-strategy:
  - "We've published 60 random blog posts for our bookkeeping service and none brings in clients. I can manage four a month. Which subjects should we own for the next six months?"
  - "I'm starting a blog for our soil testing kits and have a keyword export plus 200 customer questions. Help me group them into themes and decide what comes first."
copy-editing:
  - "Three of us wrote the About page for our architecture firm and it shows. Keep the message, but get it from 700 words to 400 and lose the jargon."
  - "I've finished the text for our standing desk brochure and it goes to print Friday. Can you proofread it and flag any vague claims?"
copywriting:
  - "I'm building the homepage for an app that splits restaurant tips among staff, and I have a layout full of lorem ipsum. I need a headline, the sections below it and button text."
  - "We just added route planning to our courier software, and it saves drivers about 50 minutes a day. Write a feature page that makes fleet owners want it."
cro:
  - "Our solar quote page gets 8,000 well-targeted visits a month and just 35 enquiries. Heatmaps show most people stop halfway down. What would you change?"
  - "Seven out of ten people who start our contact-sales form give up before sending. I've already tried a brighter button. What's putting them off?"
customer-research:
  - "I have 18 recorded calls with florists and 600 support tickets. Pull out the recurring frustrations, what made them buy, and the words they use."
  - "Before I build more of my app for night-shift nurses I want to know what they really complain about. Can you mine Reddit and product reviews, and suggest what to ask in interviews?"
directory-submissions:
  - "My AI meeting notes tool has a domain rating of 3 and no links. Which sites that list new software should I add it to, and in what order?"
  - "We're on G2 and nowhere else. I'd like a tracker of catalogues where our no-code form builder can be listed, with a blurb suited to each."
emails:
  - "People who join our pottery school's list get one confirmation and then silence. I'd like five or six automatic messages over three weeks leading to the $180 beginner course."
  - "I have 14,000 subscribers who haven't opened anything from our tea shop in six months. Write a short Klaviyo series to wake them up before I remove them."
free-tools:
  - "I'm thinking of putting a no-charge estimator on our site where landlords type an address and see likely rent. It's three weeks of developer time. Would it bring enough leads to be worth it?"
  - "We sell email security and have an engineer idle for a month. What small checker or grader could we give away that people would link to?"
image:
  - "I need header art for twelve articles on our cybersecurity blog, all in one navy and coral style, and we have no designer. Which model should I use and with what prompts?"
  - "Can you put our dashboard screenshot in a laptop frame for the 1200 by 630 link preview? My last attempt came out at 4 MB and blurry."
influencer-marketing:
  - "A trail runner with 85k Instagram followers wants $3,000 for two reels about our hydration vest. How do I check her audience is real, and what belongs in the agreement?"
  - "I'd like to pay ten small cooking YouTubers to feature our carbon steel pan. Help me pick them, brief them and work out whether it paid off."
launch:
  - "Our invoicing app opens to the public in five weeks and 1,100 people are waiting for it. What should happen before, on the day and in the week after?"
  - "We ship offline mode on the 14th, our most requested feature. Last time we just posted a changelog entry and nobody noticed. How do I make a proper splash?"
lead-magnets:
  - "Our immigration law blog has 20,000 readers a month and hardly any leave an address. What PDF could I give them in exchange that would attract actual clients?"
  - "Our 45-page ebook on warehouse safety got 19 downloads. Would a checklist or a spreadsheet template do better, and how much of it should sit behind the form?"
marketing-council:
  - "My cofounder wants to narrow our CRM to wedding planners and I want to stay broad. Stage a debate among the great marketing thinkers and tell me where they come down."
  - "I'm about to move 70% of our snack brand's budget into billboards. I'd like a panel of advisers from different schools of thought to pick that apart, disagreements included."
marketing-ideas:
  - "My screenshot app has sat at $2k MRR for eight months. I've done Reddit and a bit of Twitter and I'm out of things to try. What else could work on $300 a month?"
  - "We make rota software for care homes, which nobody finds exciting. Throw me fifteen ways to get noticed, including some odd ones."
marketing-loops:
  - "Every Monday I spend three hours checking for tired ads and slipping rankings for our furniture store. I want an agent to do that on its own each week and only ping me when something needs a decision."
  - "Can you set up a daily routine that watches for new reviews of our hotel software, drafts responses and remembers what it has handled? It needs a clear rule for when to stop."
marketing-plan:
  - "I've just become fractional CMO at a telehealth startup with $1.2M ARR, two marketers and $25k a month. The board wants one document covering the next 90 days and the year, from acquisition through retention."
  - "We closed our seed round for a language app and everything so far has been ad hoc. I need a full twelve-month growth roadmap with budget, owners and milestones."
marketing-psychology:
  - "Shoppers say our refillable deodorant is better and cheaper, then go on buying their old brand. What's going on in their heads, and how can I ethically shift it?"
  - "I keep hearing about anchoring and loss aversion. Which of those effects really apply when selling pension advice to people in their thirties?"
offers:
  - "People like my $2,400 career coaching programme but say they'll think about it. I don't want to discount. What could I add or promise to make it an easy yes?"
  - "Our agency sells 'SEO hours' like everyone else. Help me turn it into a named package with a guarantee, a few extras and instalments."
onboarding:
  - "We get 900 new accounts a month on our project tracker, but only 14% ever create a project. They land on a blank dashboard and leave. What should those first five minutes look like?"
  - "Users who connect a bank on day one stay with our expense app, yet most skip that step. Our nine-screen tour hasn't helped. How do I get more of them there?"
paywalls:
  - "When free users of our scanner app hit their tenth document they see a plain 'limit reached' box, and 0.8% pay. Redesign that moment for me."
  - "I need the screen people see inside our design tool when their 14 days run out. Should I also show the locked Pro features earlier, and how often?"
popups:
  - "Our candle shop throws a 10% off box over the page the second you arrive, and mobile visitors hate it. When should it appear and what should it say?"
  - "I'd like something to slide in when readers are about to leave our recipe site, inviting them to the newsletter. How do I keep it from nagging regulars?"
pricing:
  - "We charge a flat $29 a month whether the customer is a solo lawyer or a 200-person firm. Should I go per seat or per case, and what should the plans be?"
  - "We haven't raised our rates in four years and hardly anyone objects to the cost of our backup service. How do I find out what people would pay, and what do I do about the 1,500 existing accounts?"
product-marketing:
  - "I'm tired of re-explaining our lab software, who buys it and how we sound at the start of every task. Can you write that down once, from the repo, somewhere you'll reuse?"
  - "We've moved from serving freelancers to agencies of 20 to 100 people. Update our positioning and ideal customer notes so later work starts from the right place."
programmatic-seo:
  - "I have childcare cost data for 1,400 towns. I'd like a page for each that ranks on Google without being treated as thin filler."
  - "Our automation tool connects to 260 apps and people search for every pairing. How do I generate those landing pages from one template?"
prospecting:
  - "I need 150 independent gyms around Manchester with outdated websites, with the owner's contact details and a note on why each is a fit."
  - "Our best customers are Series B software firms that have just hired their first security lead. Find me more like them and rank who to approach first."
public-relations:
  - "We analysed 2 million grocery receipts and found own-brand prices rising fastest. How do I get reporters to write about it without hiring an agency?"
  - "Our battery recycling startup opens its first plant next month. I need a press release, and advice on whether to give one trade outlet the story first."
referrals:
  - "A third of our dog food customers say a friend told them about us, and we do nothing to encourage it. What reward should each side get on a $60 order?"
  - "Consultants keep asking for a cut when they send clients to our $99 a month proposal tool. Help me set the commission, payout terms and fraud checks."
revops:
  - "Demo requests sit in HubSpot for three days before anyone picks them up, and our six reps argue about who owns what. I need rules for who gets which, and how fast."
  - "Marketing says it passed over 500 qualified leads and sales says 40 were real. Help me agree definitions and a points system in Salesforce."
sales-enablement:
  - "Our new reps freeze when a hospital buyer says they already have a vendor. I want a sheet of the ten usual pushbacks with good answers."
  - "My contact at a logistics firm has to convince her CFO on Thursday about our $48k contract. Make me a single page she can forward, and a few slides."
schema:
  - "Other bike shops show stars, price and stock right in their Google results while ours is a plain link. What code do our product pages need?"
  - "Search Console says the JSON-LD on 80 of our concert pages is missing location and startDate. Can you fix the template?"
seo-audit:
  - "Visits from Google fell 45% after we moved our travel site to Webflow in May. I don't know where to start looking."
  - "Only 120 of our 900 lighting product pages are indexed, and we're on page four for our main term. Go through the site and tell me what's wrong, worst first."
signup:
  - "Of the people who click 'Start free trial' on our survey tool, 62% never finish making an account. We ask for nine fields and a confirmation code. What should go?"
  - "I'm debating adding Google login and dropping the card requirement when tutors register on our platform. How would you lay out the steps?"
site-architecture:
  - "Our site has grown to 240 pages across three products, and the top menu has eleven items. Visitors can't find anything. How should it all be organised?"
  - "I'm planning a new website for a physio chain with six clinics and 14 treatments. Which pages do we need, what should the URLs be and how should they link up?"
sms:
  - "We've collected 5,000 mobile numbers at our sneaker store's checkout. I'd like to text people who leave a basket behind. What do I send, and what consent do I need in the US?"
  - "Each promo text from our skincare brand loses 4% of the list, and carriers have begun filtering us. We send three a week. What should change?"
social:
  - "I run a recruiting firm and my LinkedIn posts get about 200 views. Turn my last podcast episode into two weeks of posts people might respond to."
  - "Our bakery has 1,200 Instagram followers and I post whenever I remember. Give me a month's schedule, with opening lines for the reels."
video:
  - "I need a 60-second explainer for our insurance app in English, Spanish and German, with a synthetic presenter since none of us will go on camera. How do I make it?"
  - "We'd like to render a short animated clip from each week's release notes automatically. Our team knows React. Can you set up the pipeline?"
