package decision

import (
	"context"
	"fmt"

	"github.com/flippoint/flippoint/internal/genai"
)

// maxRivals is how many groups the judge holds an answer against. The first
// is the reference's where it can be, so the share of dissents needs no more.
const maxRivals = 2

// grouping puts each answer in the first group whose first answer does the same.
type grouping struct {
	judge  Judge
	failed bool
	req    *genai.Request
	groups []Group
	firsts []*reading
	// placed has the group of each reading that was seen.
	placed map[[4]string]int
}

func (g *grouping) add(ctx context.Context, answer int, r *reading) {
	id := [4]string{r.key, r.wording, fmt.Sprint(r.action.variables)}
	if r.label.firm {
		id[3] = r.label.text
	}
	at, seen := g.placed[id]
	if !seen {
		at = g.find(ctx, r)
		g.placed[id] = at
	}
	if at == len(g.groups) {
		group := Group{Kind: r.action.kind(), Tools: r.action.tools(), Unjudged: r.partial, action: r.action}
		if at > 0 {
			group.Class, group.Paths = difference(g.firsts[0], r)
			group.Changed, group.ReadOnly = changedCalls(g.firsts[0], r)
		}
		g.groups, g.firsts = append(g.groups, group), append(g.firsts, r)
	}
	g.groups[at].Members = append(g.groups[at].Members, answer)
}

// find returns the index of r's group, which is one past the last if it needs a new one.
func (g *grouping) find(ctx context.Context, r *reading) int {
	asked := 0
	for at, first := range g.firsts {
		if first.key != r.key || conflict(first, r) {
			continue
		}
		if first.wording == r.wording || first.label.firm && first.label == r.label && isToken(first.wording) && isToken(r.wording) {
			return at
		}
		if g.judge != nil && !g.failed {
			same, err := g.judge(ctx, lastTurn(g.req), first.action.prose(), r.action.prose())
			if same && err == nil {
				return at
			}
			if g.failed = err != nil; !g.failed {
				if asked++; asked == maxRivals {
					break
				}
				continue
			}
		}
		if first.label.text == r.label.text || g.onlyWordsDiffer(first, r) || g.onlyWordsDiffer(r, first) {
			g.groups[at].Unjudged = g.groups[at].Unjudged || g.failed
			return at
		}
	}
	return len(g.firsts)
}

// onlyWordsDiffer reports whether a sentence and a label count as equal prose. Only the judge could have told
// whether "It is 4" gives the label "4", and its failure must make no flip. Without one, "Done" is a short reply.
func (g *grouping) onlyWordsDiffer(sentence, labelled *reading) bool {
	return sentence.label.text == "" && (g.failed || isUnasked(labelled.action.body.text, g.req))
}

// conflict reports whether two readings with one key still act differently: they give
// other labels, or they leave other values under one name.
func conflict(a, b *reading) bool {
	for name, held := range a.action.variables {
		if other, ok := b.action.variables[name]; ok && other != held {
			return true
		}
	}
	return a.label.firm && b.label.firm && a.label != b.label
}
