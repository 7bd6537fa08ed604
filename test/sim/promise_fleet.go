package sim

import (
	"slices"
	"time"
)

// fleetPromise: a release goes through the rings one after another, by their gates and limits.
var fleetPromise = promise{"fleets", []*rule{
	{"ring gate", []excuse{inBlindSpot}, inRing((*truth).judgeRingGate)},
	{"max update", []excuse{lostRecord}, inRing((*truth).judgeMaxUpdate)},
	{"early ring", []excuse{inBlindSpot, skippedCluster}, inRing((*truth).judgeEarlierRings)},
	{"cut off", []excuse{inBlindSpot, lostRecord}, inRing((*truth).judgeCutOff)},
}}

// skippedCluster is one that a person had skipped while the release was on its way.
const skippedCluster excuse = "skipped cluster"

// fleetTruth is what is known of rings and clusters.
type fleetTruth struct {
	onFailure string
	outages   map[string]*outage
	// skipped holds the clusters that are, and skips what is known of those that have been.
	skipped map[string]bool
	skips   map[string]skip
	// approved holds the commits that people have let through each ring's gate, and approvedAt the moments at which they did.
	approved   map[string][]int
	approvedAt map[string][]moment
	// gateFailedAt is when a gate of each ring last did.
	gateFailedAt map[string]time.Time
	// joinedLate holds, for an app, the pushes that its ring's clusters had passed when it joined.
	joinedLate passes
	// passedBeforeLoss holds, for a ring, the pushes that its clusters had passed when one of them left.
	passedBeforeLoss passes
	// lastJoined is when each ring last got an app.
	lastJoined map[string]time.Time
}

type skip struct {
	endedAt time.Time
	// covers is the last push that the cluster's ring may have passed without it.
	covers int
}

func newFleetTruth() fleetTruth {
	return fleetTruth{
		outages: map[string]*outage{}, skipped: map[string]bool{}, skips: map[string]skip{},
		approved: map[string][]int{}, approvedAt: map[string][]moment{}, gateFailedAt: map[string]time.Time{}, joinedLate: passes{},
		passedBeforeLoss: passes{}, lastJoined: map[string]time.Time{},
	}
}

func (f *fleetTruth) rollsBackRings() bool { return f.onFailure == "RollBackRing" }
func (f *fleetTruth) rollsBackApps() bool  { return f.onFailure == "RollBackApp" || f.rollsBackRings() }

func (t *truth) ringIndex(app *appTruth) int {
	return slices.IndexFunc(t.script.Rings, func(ring Ring) bool { return ring.Name == app.Ring })
}

func (m moment) clustersOf(ring Ring) map[string][]*appTruth {
	clusters := map[string][]*appTruth{}
	for i := range m.apps {
		if app := &m.apps[i]; app.Ring == ring.Name && app.exists && !app.excluded {
			clusters[app.Cluster] = append(clusters[app.Cluster], app)
		}
	}
	return clusters
}

// inRing makes a rule about each release of a ring's app that is no hotfix.
func inRing(judge func(*truth, moment, syncStart, Ring) verdict) func(*truth, moment, syncStart) verdict {
	return func(t *truth, m moment, s syncStart) verdict {
		app := m.app(s.app)
		if app.Ring == "" || s.kind != release || s.wish.forced {
			return notJudged
		}
		return judge(t, m, s, t.script.Rings[t.ringIndex(app)])
	}
}

func (t *truth) judgeRingGate(m moment, s syncStart, ring Ring) verdict {
	if !ring.Before.has("approve") || s.content == m.app(s.app).content {
		return notJudged
	}
	if app := m.app(s.app); app.version == 0 && slices.Contains(app.foundWith, s.content) {
		// It was deleted, and gets back what it ran before there was a gate.
		return kept
	}
	hasIt := func(commit int) bool { return t.git.at(commit, s.app) == s.content }
	return brokenIf(!slices.ContainsFunc(t.fleet.approved[ring.Name], hasIt), "nobody has approved that for %s", ring.Name)
}

// judgeMaxUpdate gives no place to a cluster that is down, or whose sync a window has paused.
func (t *truth) judgeMaxUpdate(m moment, s syncStart, ring Ring) verdict {
	if ring.AtOnce == 0 {
		return notJudged
	}
	isUpdated := func(app *appTruth) bool { return app.ours && app.inOrder && !app.calledOff && !app.closed }
	isKnownToBe := func(app *appTruth) bool { return isUpdated(app) && !app.recordLost }
	updating, known := 0, 0
	for cluster, apps := range m.clustersOf(ring) {
		if cluster == m.app(s.app).Cluster || t.fleet.outages[cluster] != nil {
			continue
		}
		if slices.ContainsFunc(apps, isUpdated) {
			updating++
		}
		if slices.ContainsFunc(apps, isKnownToBe) {
			known++
		}
	}
	return brokenIf(updating >= ring.AtOnce, "%d other clusters are being updated", updating).unless(known < ring.AtOnce, lostRecord)
}

// judgeCutOff lets a release that cuts clusters off cost the ring's budget, and those that were being updated when that ran out.
// It leaves out a cluster that cannot be probed, or that a person has taken out of the count.
func (t *truth) judgeCutOff(m moment, s syncStart, ring Ring) verdict {
	if ring.AtOnce == 0 || s.content.flaw != "cut" {
		return notJudged
	}
	cut, mayBeForgotten := 0, false
	for cluster, apps := range m.clustersOf(ring) {
		outage := t.fleet.outages[cluster]
		isFrozen := slices.ContainsFunc(apps, func(app *appTruth) bool { return app.closed })
		if cluster == m.app(s.app).Cluster || outage == nil || !outage.byRelease || isFrozen || t.fleet.skipped[cluster] {
			continue
		}
		cut++
		mayBeForgotten = mayBeForgotten || slices.ContainsFunc(apps, func(app *appTruth) bool { return app.recordLost })
	}
	return brokenIf(cut >= ring.Budget+ring.AtOnce, "it has cut %d other clusters off", cut).unless(mayBeForgotten, lostRecord)
}

func (t *truth) judgeEarlierRings(m moment, s syncStart, _ Ring) (v verdict) {
	app := m.app(s.app)
	for _, earlier := range t.script.Rings[:t.ringIndex(app)] {
		ofRing := notJudged
		for _, push := range t.git.pushesOf(app.Repository, s.commit) {
			ofRing = better(ofRing, t.judgeRingPassed(m, earlier, push))
		}
		v = worse(v, ofRing)
	}
	return v
}

func (t *truth) judgeRingPassed(m moment, ring Ring, push int) verdict {
	hasPassed := func(clusters map[string][]*appTruth) bool {
		haveIt := t.clustersHavePassed(clusters, ring, push) || t.fleet.passedBeforeLoss[pass{ring.Name, push}]
		return haveIt && t.isPastRingGate(clusters, ring, push)
	}
	clusters := t.clustersFor(m, ring, push)
	if hasPassed(clusters) {
		return kept
	}
	wasSkipped := t.leaveOutSkipped(clusters, push)
	return broken("%s has not passed that", ring.Name).unless(wasSkipped && t.clustersHavePassed(clusters, ring, push), skippedCluster)
}

// leaveOutSkipped removes the skipped clusters that lack a push, and reports whether any cluster was skipped.
func (t *truth) leaveOutSkipped(clusters map[string][]*appTruth, push int) (wasSkipped bool) {
	for cluster, apps := range clusters {
		covers := t.fleet.skips[cluster].covers
		hasChangedSince := func(app *appTruth) bool { return t.git.at(push, app.Name) != t.git.at(covers, app.Name) }
		if push > covers && slices.ContainsFunc(apps, hasChangedSince) {
			continue
		}
		wasSkipped = true
		if !t.havePassed(apps, push) {
			delete(clusters, cluster)
		}
	}
	return wasSkipped
}

// joinsRing keeps what the ring's clusters have passed without the app. A new app catches up, and takes nothing back.
func (t *truth) joinsRing(app *appTruth) {
	if app.Ring == "" || t.adoptedAt.IsZero() {
		return
	}
	ring := t.script.Rings[t.ringIndex(app)]
	t.fleet.lastJoined[ring.Name] = *t.now
	for push := range *t.git {
		clusters := t.clustersFor(t.present, ring, push)
		t.leaveOutSkipped(clusters, push)
		t.fleet.joinedLate[pass{app.Name, push}] = t.clustersHavePassed(clusters, ring, push) || t.isOnItsWay(push)
	}
}

// keepWhatRingHasPassed comes just before an app leaves its ring. Only the gates after the ring can still keep those pushes out.
func (t *truth) keepWhatRingHasPassed(app *appTruth) {
	if app.Ring == "" {
		return
	}
	ring := t.script.Rings[t.ringIndex(app)]
	for push := range *t.git {
		if clusters := t.clustersFor(t.present, ring, push); len(clusters) > 0 && t.clustersHavePassed(clusters, ring, push) {
			t.fleet.passedBeforeLoss[pass{ring.Name, push}] = true
		}
	}
}

// isOnItsWay reports a push that some app has been synced to. Its release has been cut, and has nothing for an app that comes later.
func (t *truth) isOnItsWay(push int) bool {
	return slices.ContainsFunc(t.present.apps, func(app appTruth) bool { return app.exists && app.furthestPush >= push })
}

// clustersFor leaves out the apps that joined too late for a push and lack it, and the clusters that have no others.
func (t *truth) clustersFor(m moment, ring Ring, push int) map[string][]*appTruth {
	clusters := map[string][]*appTruth{}
	for cluster, apps := range m.clustersOf(ring) {
		for _, app := range apps {
			if !t.fleet.joinedLate[pass{app.Name, push}] || t.passed[pass{app.Name, push}] {
				clusters[cluster] = append(clusters[cluster], app)
			}
		}
	}
	return clusters
}

func (t *truth) havePassed(apps []*appTruth, push int) bool {
	return !slices.ContainsFunc(apps, func(app *appTruth) bool { return t.judgePassed(app, push) != kept })
}

// clustersHavePassed asks for one at least, and for all but those of the ring's budget.
func (t *truth) clustersHavePassed(clusters map[string][]*appTruth, ring Ring, push int) bool {
	behind := 0
	for _, apps := range clusters {
		if !t.havePassed(apps, push) {
			behind++
		}
	}
	return behind == 0 || behind <= ring.Budget && behind < len(clusters)
}

// isPastRingGate asks for an approval that named what one cluster has at that push or later, or came while the cluster ran that.
func (t *truth) isPastRingGate(clusters map[string][]*appTruth, ring Ring, push int) bool {
	for _, apps := range clusters {
		isFromPush := func(commit int) bool {
			return !slices.ContainsFunc(apps, func(app *appTruth) bool { return !t.git.isFrom(push, app.Name, t.git.at(commit, app.Name)) })
		}
		ranPush := func(then moment) bool {
			return !slices.ContainsFunc(apps, func(app *appTruth) bool { return then.app(app.Name).content != t.git.at(push, app.Name) })
		}
		if slices.ContainsFunc(t.fleet.approved[ring.Name], isFromPush) || slices.ContainsFunc(t.fleet.approvedAt[ring.Name], ranPush) {
			return true
		}
	}
	return !ring.Gate.has("approve") || len(clusters) == 0
}
