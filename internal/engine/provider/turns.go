package provider

import "github.com/flippoint/flippoint/internal/genai"

// splitTurns returns a history's instructions and its turns. The results of parallel calls,
// and the user's words after them, are one turn.
func splitTurns(messages []genai.Message) (system []genai.Message, turns [][]genai.Message) {
	system, rest := genai.SplitInstructions(messages)
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n-1].Role == genai.RoleTool && (rest[n].Role == genai.RoleTool || rest[n].Role == genai.RoleUser) {
			n++
		}
		turns, rest = append(turns, rest[:n]), rest[n:]
	}
	return system, turns
}

// writeParts writes the parts of some messages as one array.
func writeParts(w *writer, messages []genai.Message, write func(*writer, *genai.Part)) *writer {
	w.raw("[")
	for _, p := range genai.Parts(messages) {
		write(w, p)
	}
	return w.raw("]")
}

// turnRole is a turn's role in the APIs where results are the user's.
func turnRole(turn []genai.Message) string {
	switch role := turn[0].Role; {
	case role == genai.RoleTool:
		return string(genai.RoleUser)
	case role.Instructs():
		return string(genai.RoleSystem)
	default:
		return string(role)
	}
}
