# Frozen: any change here changes the packs' words.
# A card is named by an adjective and a noun. Its text is a scene, and then a hint at what it asks.

start adjectives: [flooded, forgotten, lowest, unlocked, lightless, condemned, crowded, frozen]
start nouns: [dungeon, lock-up, cage, pit, vault, holding pen, cistern, debtors' ward]
start scenes:
  - The hinges give way at last. You take what the straw was hiding.
  - Nobody has brought food for days, and tonight nobody has turned the key.
  - A stone comes loose. Someone before you had been saving things behind it.
  - The guard has died at his post, within reach of the bars.
  - The water has rotted the door. You gather what floats.

boss adjectives: [Ashen, Sleepless, Eyeless, Gilded, Starving, Veiled, Thrice-Buried, Iron, Pale, Smiling, Crooked, Undying]
boss nouns: [Margrave, Abbess, Seneschal, Inquisitor, Duchess, Alchemist, Heir, Bishop, Huntsman, Chancellor, Wyrm, Queen]
boss scenes:
  - The last gate is in sight, and its keeper rises from a chair beside it.
  - Every horror behind you was only a servant of this one.
  - You can smell rain and grass. One shadow lies between you and them.
  - The drawbridge is down. It was lowered to bring you here.
  - The candles bow as the owner of the castle comes in.
  - A voice greets each of you by name, and by crime.
  - Dawn shows under the door. Something steps in front of it.

fight adjectives:
  [mildewed, blind, stitched, rusted, grinning, famished, hooded, limping, weeping, scalded, gaunt, chained, feral,
   sooty, jawless, swollen, masked, muttering, flayed, waxen, antlered, barnacled, palsied, moon-mad]
fight nouns:
  [turnkey, sentry, ghoul, boar, friar, butcher, gargoyle, pikeman, wolf, scullion, revenant, falconer, spider, squire,
   gravedigger, toad, jester, ogre, archer, hag, serpent, bailiff, rat king, torturer, scarecrow, troll, page, herald]
fight scenes:
  - It has been listening to your steps for some time.
  - It looks up from a meal that is still wearing boots.
  - What you took for a heap of rags stands up.
  - It unfolds from a gap too small to have held it.
  - The smell reaches you first.
  - It was told to let nobody by, a hundred years ago.
  - It drags something heavy, and lets go on seeing you.
  - A breath that is not yours stirs the torch.
  - It wears the keys of those who came before.
  - You round the corner, and so does it.
  - It has scratched a count on the wall, and left room for more.
  - It comes down the passage at a run.
  - It seems glad of the company.
  - The door shuts by itself, and you are not alone.
  - It was asleep until the floor creaked.
  - Its shadow arrives well ahead of it.
fight hints:
  [There is no way round., Stand together., It will not be reasoned with., Take turns to catch your breath.,
   The way on lies behind it., It must be put down.]
duel hints: [It has eyes for only one of you., There is room for one to face it., The rest can only watch., It wants single combat.]
champion hints: [It meets you one at a time., Only one can reach it at once., Each round needs a champion.]
revive hints: [What is cut from it crawls back., Its wounds close as you watch., It has been killed before.]
target hints: [It goes for whoever bleeds most., It can smell the weakest., It picks on the lame.]
shields hints: [No guard will turn its blows., It strikes through wood and iron., Parrying is of no use.]
rest hints: [It leaves no time to breathe., There is nowhere to stand back., Nobody can sit this out.]

test adjectives: &places
  [crumbling, dripping, crooked, silent, smoking, frosted, tilted, sunken, echoing, cobwebbed, scorched, mossy, creaking,
   airless, bricked-up, reeking, windy, painted, roofless, slippery]
test nouns:
  [ledge, drain, belfry, footbridge, hatch, parapet, shaft, ladder, culvert, rafters, turret, crawlway, archway, causeway,
   trapdoor, battlement, flue, ramp]
test scenes:
  - The way on is here, if it can be called a way.
  - Others have tried this. Some of them are still here.
  - The builders did not mean this to be passed.
  - Something clicks inside the wall.
  - The scratches on the stone stop halfway.
  - A draught from beyond smells of open air.
  - Dust sifts down at every step.
  - A warning was carved here, and has been chiselled off.
  - It looks easy, which is a bad sign.
  - Far below, a pebble that you kicked is still falling.
might hints: [It will take a strong back., Only force will do., Grip hard and heave., This is work for the shoulders.]
cunning hints: [It will take quick fingers., There is a trick to it., Tread lightly., Timing is everything.]
wisdom hints: [It will take a clear head., The old marks can still be read., Think before you move., Keep your nerve.]
double hints: [Half an effort will not do., It will take all that you have., Only luck will serve.]

tally adjectives: [seized, great, rusty, groaning, buried, ancient, leaden, tangled, sealed, monstrous]
tally nouns: [windlass, portcullis, capstan, millwheel, floodgate, treadmill, bell hoist, clockwork, siege engine, pump]
tally scenes:
  - It moves an inch at a time.
  - This will not be done in one go.
  - It bars the way, and every delay will be paid for.
  - A dozen servants used to work it.
  - Little by little, it might be made to yield.

choice adjectives: *places
choice nouns:
  [crossing, chapel, armoury, library, courtyard, larder, cloister, laundry, stable, counting house, ossuary, forge,
   banquet hall, dovecote, wine cellar, apothecary, vestry, map room]
choice scenes:
  - Three sets of footprints come in, and they leave by different doors.
  - A hooded figure waits here, with one hand held out.
  - Someone left this place in a hurry.
  - A lamp is burning, though nobody is in sight.
  - A voice behind a grille names its terms.
  - For a moment, nothing is chasing you.
  - The passage divides around a heap of bones.
  - A caged raven watches to see what you will do.
  - Chalk arrows on the floor point every way.
  - Things are moving behind the hangings.
choice hints:
  [You must settle on something., There is little time to argue., Choose with care., You will not pass this way twice.,
   It is up to you.]

damage adjectives: [hidden, swinging, falling, poisoned, barbed, spring-loaded, red-hot, rusting, sudden, patient]
damage nouns: [scythe, spikes, darts, beam, mantrap, grating, chandelier, hooks, caltrops, cauldron]
damage scenes:
  - You hear it a moment too late.
  - A thread breaks against a shin.
  - Someone has kept this well oiled.
  - The stains on the floor should have warned you.
  - There is no time even to shout.
  - One tile is cleaner than the others.

heal adjectives: [quiet, dry, sunlit, blessed, sheltered, secret, kindly, deserted]
heal nouns: [spring, hearth, shrine, hayloft, infirmary, herb garden, window seat, bathhouse]
heal scenes:
  - Not everything here wishes you harm.
  - The castle seems to have forgotten this corner.
  - There is clean water, and time to bind a wound.
  - For a few breaths, it is almost warm.

draw adjectives: [abandoned, split, unguarded, mouldering, overturned, smuggler's, dusty, unclaimed]
draw nouns: [chest, satchel, handcart, locker, strongbox, bundle, barrel, cupboard]
draw scenes:
  - The owner will not be coming back.
  - Most of it is rubbish, but not all.
  - It was hidden well, until the wall fell in.
  - The lock has rusted to nothing.

discard adjectives: [nimble, greedy, giggling, light-fingered, whining, sly, ragged, grasping]
discard nouns: [imp, jackdaw, beggar, monkey, urchin, poltergeist, tax gatherer, cutpurse]
discard scenes:
  - It brushes past, and your load feels lighter.
  - It wants a present, and will scream until it has one.
  - Small hands come out of the dark.
  - It has taken a liking to your things.

leave labels: [Pass by, Leave well alone, Keep moving, Touch nothing, Turn away]
pay labels: [Offer a bribe, Leave an offering, Buy your way, Make a trade, Pay the price, Hand something over]
fight labels: [Stand and fight, Charge the guards, Cut your way through, Wake what lives here, Strike first, Take it by force]
duel labels: [Send one to fight, Issue a challenge, Face the keeper alone, Step into the ring, Fight hand to hand]
damage labels: [Push through the thorns, Take the blow, Pay in blood, Cross the embers, Grit your teeth, Wade through the glass]
heal labels: [Bind your wounds, Sit for a while, Drink from the jug, Warm yourselves, Share the scraps]
draw labels: [Search the corners, Open the coffer, Fill your pockets, Rob the dead, Lift the floorboards]
discard labels: [Lighten the load, Throw out a decoy, Squeeze through the gap, Turn out your pockets, Swim for it]
might labels: [Force the door, Climb the wall, Lift the grate, Bend the bars, Leap the gap]
cunning labels: [Pick the lock, Creep past, Try a bluff, Cut the tripwire, Slip through the shadows]
wisdom labels: [Read the inscription, Answer the riddle, Say the old prayer, Study the map, Follow the signs]
double labels: [Trust to luck, Make a dash for it, Stake everything, Go in blind, Toss a coin]

food adjectives: [stale, smoked, pickled, stolen, cold, dried, half-eaten, peppered, burnt, wizened]
item adjectives:
  [tarnished, chipped, pilgrim's, thief's, blackened, old, mended, borrowed, grimy, widow's, soldier's, battered, crude,
   hermit's]
bulky adjectives: [huge, heavy, unwieldy, oversized, giant's, hefty, enormous, ponderous]
heal items: [sausage, turnip, herring, pie, dumpling, mutton, pear, oatcake, pudding, onion]
ward items: [amulet, talisman, charm, relic, rosary, medal]
strike items: [dart, hatchet, firepot, javelin, slingstone, spike, throwing knife, bolt]
reroll items: [penny, horseshoe, wishbone, hare's foot, hourglass, knucklebone]
transmute items: [prism, lens, mask, wand, censer, rune]
armour items: [jerkin, breastplate, helmet, buckler, hauberk, gambeson]
extra_die items: [cudgel, poker, cleaver, pitchfork, mace, sickle]
echo items: [horn, drum, gong, war pipe, chime, rattle]
second_chance items: [ring, glove, brooch, signet, bracelet, locket]
mend items: [chalice, needle, salve pot, bandage roll, icon, flask]
heal remarks: [Hunger is a good sauce., Best eaten in the dark., The rats had not found it., It will stay down., 'Chew, and do not think.']
ward remarks: [It has one miracle left., It grows warm near danger., Its last owner forgot to hold it up.]
strike remarks: [You will get one throw., Save it for the right moment., It will not come back., Aim well.]
reroll remarks: [Fate can be asked twice., There is a little luck left in it., Rub it and hope.]
transmute remarks: [Things look different through it., It tells a lie that comes true., It makes a foe forget its nature.]
armour remarks: [It has stopped worse., It nearly fits., Most of the holes are small.]
extra_die remarks: [It does some of the fighting for you., It sits well in the hand., Better than bare fists.]
echo remarks: [The walls repeat whatever it says., One blow sounds like two., Your arm keeps time with it.]
second_chance remarks: [It tugs at your hand when you err., It remembers a better fighter., It allows second thoughts.]
mend remarks: [Courage makes it work., It does good at odd moments., A healer carried it this far.]
