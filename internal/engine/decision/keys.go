package decision

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

	"github.com/flippoint/flippoint/internal/genai"
)

// Keys name the groups' decisions, prose aside, so that two analyses of one step can be matched.
// They are keyed by the conversation, without which nobody can try guesses at a value.
// The instructions and tools play no part, since a change may replace them. Without a request they are empty.
func Keys(req *genai.Request, groups []Group) []string {
	keys := make([]string, len(groups))
	if req == nil {
		return keys
	}
	conversation := sha256.New()
	for role, p := range genai.Parts(req.Messages) {
		if !role.Instructs() {
			_, _ = io.WriteString(conversation, p.Text+p.Call.ID+p.URI)
		}
	}
	for i, g := range groups {
		mac := hmac.New(sha256.New, conversation.Sum(nil))
		_, _ = io.WriteString(mac, g.action.key())
		keys[i] = hex.EncodeToString(mac.Sum(nil)[:8])
	}
	return keys
}

// OnlyReads reports whether the decision is calls of read-only tools.
func (g Group) OnlyReads() bool {
	return len(g.action.calls) > 0 && !slices.ContainsFunc(g.action.calls, func(c call) bool { return !c.readOnly })
}
