"""The small words of each language that we know. `languages` folds and combines them."""

from typing import NamedTuple


class Lists(NamedTuple):
    """One language's words, with spaces between them."""

    negations: str
    contrasts: str
    """`but` and its like, which open a clause."""
    fillers: str
    """Words that are no evidence by themselves: never a negation, nor a word of sentiment."""
    abbreviations: str = ""
    """Words whose full stop does not end a sentence."""
    lookalikes: str = ""
    """Ordinary words, beside the fillers, that are spelt like another language's negation."""


AFTER_VERB = "pas jamais rien guère nicht nie niet nooit inte ikke ikkje ej aldrig aldri"
"""Negations that follow their verb."""
LOCAL_NEGATIONS = "n ei 非 别 別 未"
"""Negations that too often mean something else to count outside their own language."""
NOT_NEGATIONS = (
    "非常 非洲 除非 南非 特别 特別 别人 別人 别的 別的 区别 區別 分别 分別 级别 級別 个别 未来 未來"
)
"""Chinese words that hold a negation's character."""

CONJUNCTIONS = {
    "en": "and because so while yet though",
    "de": "und weil denn während",
    "fr": "et car parce donc",
    "es": "y porque mientras",
    "it": "e perché mentre",
    "pt": "e porque enquanto",
    "nl": "en omdat want dus",
    "sv": "och eftersom",
    "da": "og fordi",
    "no": "og fordi",
    "pl": "i bo więc",
    "ru": "и потому",
}
"""`and` and its like, which may open a clause."""

LISTS = {
    "en": Lists(
        negations="""not no never n't cannot without nothing nobody none neither nor nowhere noone hardly barely
        scarcely rarely seldom dont doesnt didnt cant couldnt wont wouldnt shouldnt isnt arent wasnt werent aint
        hasnt havent hadnt mustnt neednt""",
        contrasts="but however although whereas",
        fillers="""a an the this that these those some any each every all both either other another such i me my
        mine myself you your yours yourself u ur he him his himself she her hers herself it its itself we us our
        ours ourselves they them their theirs themselves one someone something anyone anything who whom whose
        which what when where why how there here am is are was were be been being do does did doing have has had
        having will would shall should can could may might must ca wo ai sha get gets got 's 'm 'd 're 've 'll 't
        s t d m ll re ve im ive youre theyre thats hes shes of in on at to for from by with about as into onto
        upon over under up out through during before after between among around across along within per via
        than toward towards and or so if then because while since until though yet whether also too very really
        just quite rather even still already again now ever only much more most many else thus therefore
        actually oh um uh""",
        abbreviations="""mr mrs ms dr prof st jr sr vs etc approx fig figs al inc ltd corp co dept mt ave vol cf eq
        sect para paras cl pp nos viz""",
        lookalikes="sin mai ne ni sem nem ani ej",
    ),
    "de": Lists(
        negations="""nicht nichts nix nie niemals niemand niemanden nirgends kein keine keinen keinem keiner keines
        keins keinerlei keineswegs ohne weder kaum nein""",
        contrasts="aber sondern jedoch obwohl",
        fillers="""der die das den dem des ein eine einen einem einer eines ne ich du er sie es wir ihr mich dich
        sich uns euch mir dir ihm ihn ihnen man mein meine meinen meinem meiner dein deine sein seine seinen
        seinem seiner ihre ihren ihrem ihrer unser unsere dies diese dieser dieses diesen diesem alle alles was
        wer wie wo wann warum welche bin bist ist sind seid war waren wäre gewesen habe hab hast hat haben hatte
        hatten hätte wird werden wurde wurden würde kann können konnte muss müssen soll sollte will in im ins an
        am auf aus bei beim mit nach von vom vor zu zum zur für über unter um durch bis seit zwischen und oder
        denn dass weil wenn als ob da doch auch noch schon nur sehr so dann hier dort ja mal also eben ganz
        etwas wieder jetzt dabei dazu damit 's""",
        abbreviations="bzw usw ca nr hr fr evtl ggf inkl vgl str",
        lookalikes="mai",
    ),
    "fr": Lists(
        negations="ne n pas non jamais rien aucun aucune sans ni guère nul nulle nullement",
        contrasts="mais cependant pourtant toutefois",
        fillers="""le la les l un une des du de d au aux ce cet cette ces c ça cela ceci je j tu il elle on nous
        vous ils elles me m te t se s lui leur leurs y en moi toi eux mon ma mes ton ta tes son sa ses notre nos
        votre vos qui que qu quoi dont où quel quelle tout tous toute toutes suis es est sommes êtes sont étais
        était étaient été être sera serait soit ai as a avons avez ont avais avait avaient eu avoir peut à dans
        par pour sur sous avec chez vers entre depuis avant après pendant et ou donc or car si comme quand
        lorsque parce puis aussi très alors déjà encore ici là même assez vraiment""",
        abbreviations="mme mlle mm env",
        lookalikes="mai",
    ),
    "es": Lists(
        negations="no nunca jamás jamas nada nadie ni ningún ningun ninguno ninguna sin tampoco apenas",
        contrasts="pero sino aunque",
        fillers="""el la los las lo un una unos unas al del este esta esto estos estas ese esa eso esos esas aquel
        yo tú él ella ellos ellas usted ustedes nosotros me te se nos os le les mi mis tu tus su sus nuestro
        nuestra que qué q quien quienes cual cuales cuyo donde cuando como cómo todo toda todos todas otro otra
        otros otras cada algo soy eres es somos son era eran fue fueron ser sido sea será sería estoy está están
        estamos estaba estaban estuvo estar he has ha hemos han había habían hay haber puede a ante con de desde
        durante en entre hacia hasta para por según sobre tras y e o u si porque pues mientras también muy más
        ya tan así aquí allí ahí ahora entonces aún además""",
        abbreviations="sra srta dra ud uds lic ing pág núm av ee uu",
    ),
    "it": Lists(
        negations="non no mai niente nulla nessun nessuno nessuna né senza neanche nemmeno neppure mica",
        contrasts="ma però tuttavia sebbene",
        fillers="""il lo la i gli le l un uno una di d del dello della dei degli delle dell a ad al allo alla ai agli
        alle all da dal dalla dai dall in nel nello nella nei nelle nell con su sul sulla sui sull per tra fra
        io tu lui lei noi voi loro mi ti si ci c vi ne me te mio mia miei tuo tua suo sua suoi nostro questo
        questa questi queste quello quella che chi cui quale dove quando come tutto tutti ogni sono sei è siamo
        siete era erano fu stato stata essere sia ho hai ha abbiamo avete hanno aveva avere può e ed o se perché
        mentre anche molto più già ancora così qui poi quindi proprio""",
        abbreviations="sig dott ecc avv",
    ),
    "pt": Lists(
        negations="não nao nunca jamais nada ninguém ninguem nem nenhum nenhuma sem tampouco",
        contrasts="mas porém contudo embora",
        fillers="""o a os as um uma uns umas de do da dos das em no na nos nas num numa ao aos à às por pelo pela
        pelos pelas para pra com sobre entre até desde após eu tu ele ela nós eles elas você vocês me te se lhe
        meu minha meus minhas seu sua seus suas nosso nossa este esta isto esse essa isso aquele aquela que quem
        qual onde quando como todo toda todos todas tudo outro outra cada sou é somos são era eram foi foram ser
        sido será estou está estão estava estar tenho tem têm tinha ter há pode e ou porque pois enquanto também
        muito mais já ainda tão assim aqui lá então agora só apenas né""",
        abbreviations="sra dra av pág",
    ),
    "nl": Lists(
        negations="niet geen nooit niets niks niemand nergens zonder noch nauwelijks amper nee",
        contrasts="maar echter hoewel",
        fillers="""de het een 't 's dit dat deze die ik jij je u hij zij ze wij we jullie mij me hem haar ons hen hun
        zich mijn jouw uw zijn onze men wie wat waar wanneer hoe welke alle alles iets er hier daar ben bent is
        was waren geweest heb hebt heeft hebben had hadden word wordt worden werd werden zal zullen zou kan
        kunnen kon moet moeten wil in op aan van voor met bij naar uit over onder om door tot te tegen tussen na
        sinds en of want omdat als dan toen dus ook nog al wel heel zeer zo nu toch even pas weer""",
        abbreviations="dhr mevr bijv enz blz nr",
    ),
    "sv": Lists(
        negations="inte ej icke aldrig ingen inget inga ingenting utan varken knappast knappt nej",
        contrasts="men fast dock",
        fillers="""en ett den det de dem denna detta dessa jag du han hon vi ni mig dig sig oss er honom henne man min
        mitt mina din ditt sin sitt sina hans hennes vår deras som vad vem vilken var när hur alla allt något
        någon är vara varit har hade ha haft blir blev bli ska skulle kan kunde vill måste i på av för med till
        från om över under vid efter innan mellan hos ut upp och eller att eftersom så än också även mycket ju
        här där då nu bara redan""",
        abbreviations="osv ca kl nr",
    ),
    "da": Lists(
        negations="ikke ej aldrig ingen intet ingenting uden hverken næppe nej",
        contrasts="men dog selvom",
        fillers="""en et den det de dem denne dette disse jeg du han hun vi mig dig sig os jer ham hende man min mit
        mine din dit sin sit sine hans hendes vores deres som der hvad hvem hvilken hvor når hvordan alle alt
        noget nogen nogle er var være været har havde have haft bliver blev blive skal skulle kan kunne vil ville
        i på af for med til fra om over under ved efter før mellem hos ud op og eller at fordi hvis så end også
        meget jo her da nu kun bare allerede""",
        abbreviations="osv ca kl nr hr",
        lookalikes="ni",
    ),
    "no": Lists(
        negations="ikke ikkje aldri ingen intet ingenting uten verken hverken neppe knapt nei",
        contrasts="men imidlertid",
        fillers="""en ei et den det de dem denne dette disse jeg du han hun vi dere meg deg seg oss ham henne man min
        mitt mine din ditt sin sitt sine hans hennes vår deres som der hva hvem hvilken hvor når hvordan alle alt
        noe noen er var være vært har hadde ha hatt blir ble bli skal skulle kan kunne vil ville i på av for med
        til fra om over under ved etter før mellom hos ut opp og eller at å fordi hvis så enn også veldig mye jo
        her da nå bare allerede""",
        abbreviations="osv ca kl nr",
        lookalikes="ni mai",
    ),
    "pl": Lists(
        negations="nie nigdy nic niczego nikt nikogo nigdzie bez ani żaden żadna żadne żadnego żadnej żadnych ledwo",
        contrasts="ale lecz jednak chociaż",
        fillers="""ten ta to te tego tej tym tych ja ty on ona ono my wy oni one mnie mi cię ci go mu jej jego ich im
        nas nam was się sobie mój moja moje swój swoje nasz który która które którzy co kto gdzie kiedy jak
        wszystko coś jestem jest są był była było byli były być będzie mam ma mają może można by w we z ze na do
        od o po za przez przy dla pod nad przed u między i a oraz lub albo czy że żeby aby bo gdy jeśli więc też
        także bardzo już jeszcze tylko tak tu tam teraz no""",
        abbreviations="np itd itp tzw ul tj",
    ),
    "ru": Lists(
        negations="""не нет ни никогда ничего ничто никто никого нигде никак никакой никакого никаких без нельзя
        едва нету""",
        contrasts="но однако зато хотя",
        fillers="""я ты он она оно мы вы они меня мне тебя тебе его ему её ей нас нам вас вам их им них него ней себя
        мой моя моё мои свой свои наш ваш этот эта это эти этого этой этом тот та то те того том что кто где
        когда как какой который которая которые весь вся всё всех есть был была было были быть будет может можно
        в во на с со к ко у о об от до из за по для при про над под перед через после между и а или если чтобы
        потому чем ли же бы тоже также очень уже ещё только так вот там тут здесь даже ну да просто""",
        abbreviations="г т д ул руб стр др см тыс",
    ),
    "zh": Lists(
        negations="不 没 沒 无 無 未 别 別 勿 非",
        contrasts="但",
        fillers="""的 地 得 了 着 著 过 過 是 在 有 我 你 您 他 她 它 们 們 这 這 那 哪 个 個 些 一 和 与 與 及
        或 而 也 都 就 还 還 又 很 把 被 给 給 从 從 向 于 於 为 為 以 之 其 所 吗 嗎 呢 吧 啊 呀 哦 么 麼 什""",
    ),
}
