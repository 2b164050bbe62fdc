# Sourced after common.sh: what install.sh and serve.sh need to know of each MODEL.

# chat TEMPLATE CONTEXT. Eight slots answer one call with n up to 8. The samplers are off, so
# that temperature means what it does at a hosted provider.
chat() {
  WEIGHTS=Q4_0
  FLAGS=(--parallel 8 --kv-unified --ctx-size "$2" --no-cache-idle-slots
    --top-k 0 --top-p 1 --min-p 0 --jinja
    --chat-template "{%- set require_call = ${REQUIRE_CALL:-false} -%}$(cat "examples/model/$1")")
}

case $MODEL in
  SmolLM2-*-Instruct)
    PUBLISHER=HuggingFaceTB
    chat smollm2-tools.jinja 8192
    ;;
  granite-3.3-2b-instruct)
    PUBLISHER=ibm-granite
    chat granite-tools.jinja 16384
    ;;
  all-MiniLM-L6-v2)
    PUBLISHER=sentence-transformers
    WEIGHTS=F32
    FLAGS=(--embeddings --parallel 4 --ctx-size 2048 --cache-ram 0)
    ;;
  *)
    echo "MODEL is $MODEL, but the local models are SmolLM2-1.7B-Instruct, granite-3.3-2b-instruct and all-MiniLM-L6-v2." >&2
    exit 2
    ;;
esac
