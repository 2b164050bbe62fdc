package genai

// Reasons that lie with the provider, or with what a replay would do there.
var (
	ProviderError    = reason("provider_error", "The endpoint did not answer, even after retries. Check its address and health.")
	ProviderRefused  = reason("provider_refused", "The endpoint refused the request. Check that it serves this model, with the context length and tools that production has.")
	RateLimited      = reason("rate_limited", "The endpoint kept answering 429, or asked for a long wait. Set requests_per_minute, or lower max_in_flight.")
	EndpointPaused   = reason("endpoint_paused", "The endpoint refused the key, or its quota is used up. Mend that: calls resume by themselves.")
	WrongAPI         = reason("api_not_served", "The endpoint does not serve the API that the agent used. Check its URL, or add an endpoint with that api.")
	ReplyCutShort    = reason("reply_cut_short", "A reply of the judge or the guideline writer was cut short or filtered. Choose another model for it. No step loses its score for this.")
	CachedResponse   = reason("cached_response", "A gateway answered from its response cache, which would fake stability. Turn that cache off for flippoint's key.")
	InputMismatch    = reason("input_mismatch", "The replay had far fewer input tokens than production, so the span lacks part of the request. Use an emitter that records all of it.")
	ServerTools      = reason("server_tools", "The request has tools that the provider runs, which a replay would run again. Such steps are never replayed.")
	StoredState      = reason("stored_conversation", "The request extends a conversation that the provider holds, or refers to something stored that a replay cannot read. Have the agent send the whole history, or use previous_response_id.")
	UnknownField     = reason("unknown_field", "The request has a field that is not known to be safe to send again to a hosted API; flippoint check names it. If it stores, bills and runs nothing, list it in the endpoint's extra_fields.")
	MissingReasoning = reason("missing_reasoning", "The model needs its earlier reasoning, but the signatures or thinking settings were not recorded. Use an emitter that records the request body.")
	UnknownSetting   = reason("unsupported_setting", "The span records a setting that a rebuilt request cannot carry; flippoint check names it. Use an emitter that records the request body, or list it in the agent's ignored_settings if the model never gets it.")
	Unencodable      = reason("not_encodable", "The request holds media or JSON that the endpoint's API cannot carry. Use an emitter that records the request body.")
	NotPortable      = reason("not_portable", "The request cannot take the change on the command line: it has signed reasoning, blocks or settings that only its own model or API reads, or forces a tool that --replace-tools lacks. Try the change on the other steps.")
)
