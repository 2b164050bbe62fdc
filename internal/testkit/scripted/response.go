package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/flippoint/flippoint/internal/genai"
)

type object = map[string]any

func response(req Request, call int64, answers []genai.Answer, usage genai.Usage) object {
	out := object{"usage": object{"input_tokens": usage.Input, "output_tokens": usage.Output, "total_tokens": usage.Tokens()}}
	switch req.API {
	case genai.APIGemini:
		return asGemini(call, answers, usage)
	case genai.APIBedrock:
		return asBedrock(answers[0], usage)
	case genai.APIResponses:
		asResponses(out, answers[0])
	case genai.APIAnthropic:
		asAnthropic(out, answers[0])
	default:
		out["usage"] = object{"prompt_tokens": usage.Input, "completion_tokens": usage.Output, "total_tokens": usage.Tokens()}
		asChat(out, answers)
	}
	out["id"], out["model"] = fmt.Sprintf("scripted-%d", call), req.Model
	return out
}

func asChat(out object, answers []genai.Answer) {
	var choices []object
	for i, answer := range answers {
		message, finish := object{"role": "assistant", "content": answer.Text}, "stop"
		var calls []object
		for _, call := range answer.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
			message["tool_calls"], finish = calls, "tool_calls"
		}
		if answer.Truncated {
			finish = "length"
		} else if answer.Malformed {
			finish = "malformed_function_call"
		}
		choices = append(choices, object{"index": i, "message": message, "finish_reason": finish})
	}
	out["object"], out["choices"] = "chat.completion", choices
}

func withLogprobs(chat object, logprobs [][]float64) object {
	var tokens []object
	for _, token := range logprobs {
		rivals := []object{}
		for _, logprob := range token[1:] {
			rivals = append(rivals, object{"logprob": logprob})
		}
		tokens = append(tokens, object{"logprob": token[0], "top_logprobs": rivals})
	}
	if tokens != nil {
		chat["choices"].([]object)[0]["logprobs"] = object{"content": tokens}
	}
	return chat
}

func asResponses(out object, answer genai.Answer) {
	items := []object{}
	if answer.Text != "" {
		items = append(items, object{
			"type": "message", "id": "msg_1", "status": "completed", "role": "assistant",
			"content": []object{{"type": "output_text", "text": answer.Text, "annotations": []object{}}},
		})
	}
	for _, call := range answer.Calls {
		items = append(items, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	}
	out["object"], out["created_at"], out["status"], out["output"] = "response", 1, "completed", items
	if answer.Truncated {
		out["status"], out["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
}

func asAnthropic(out object, answer genai.Answer) {
	blocks, stop := []object{}, "end_turn"
	if answer.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": answer.Text})
	}
	for _, call := range answer.Calls {
		if answer.Truncated { // the input of a cut call comes back empty
			call.Arguments = ""
		}
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(cmp.Or(call.Arguments, "{}"))})
		stop = "tool_use"
	}
	if answer.Truncated {
		stop = "max_tokens"
	}
	out["type"], out["role"], out["content"], out["stop_reason"] = "message", "assistant", blocks, stop
}

func asGemini(call int64, answers []genai.Answer, usage genai.Usage) object {
	var candidates []object
	for _, answer := range answers {
		parts, finish := []object{}, "STOP"
		if answer.Text != "" {
			parts = append(parts, object{"text": answer.Text})
		}
		switch {
		case answer.Truncated: // a cut call does not come back
			finish, answer.Calls = "MAX_TOKENS", nil
		case answer.Malformed:
			finish = "MALFORMED_FUNCTION_CALL"
		case answer.Filtered:
			finish = "SAFETY"
		}
		for _, c := range answer.Calls {
			parts = append(parts, object{"functionCall": object{"name": c.Name, "args": json.RawMessage(cmp.Or(c.Arguments, "{}"))}})
		}
		candidates = append(candidates, object{"content": object{"role": "model", "parts": parts}, "finishReason": finish})
	}
	return object{
		"candidates": candidates, "responseId": fmt.Sprintf("scripted-%d", call),
		"usageMetadata": object{"promptTokenCount": usage.Input, "candidatesTokenCount": usage.Output, "totalTokenCount": usage.Tokens()},
	}
}

func asBedrock(answer genai.Answer, usage genai.Usage) object {
	blocks, stop := []object{}, "end_turn"
	if answer.Text != "" {
		blocks = append(blocks, object{"text": answer.Text})
	}
	for _, call := range answer.Calls {
		if answer.Truncated {
			call.Arguments = ""
		}
		blocks = append(blocks, object{"toolUse": object{"toolUseId": call.ID, "name": call.Name, "input": json.RawMessage(cmp.Or(call.Arguments, "{}"))}})
		stop = "tool_use"
	}
	switch {
	case answer.Truncated:
		stop = "max_tokens"
	case answer.Malformed:
		stop = "malformed_tool_use"
	case answer.Filtered:
		stop = "content_filtered"
	}
	return object{
		"output": object{"message": object{"role": "assistant", "content": blocks}}, "stopReason": stop,
		"usage": object{"inputTokens": usage.Input, "outputTokens": usage.Output, "totalTokens": usage.Tokens()},
	}
}
