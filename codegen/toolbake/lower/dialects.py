"""Each provider's dialect. A new provider is one more record; see docs/architecture.md."""

from dataclasses import replace

from ..jsonschema.keywords import words
from .dialect import (
    BACKREFERENCE,
    BARE_BRACKET_IN_A_CLASS,
    ESCAPE_THAT_XGRAMMAR_MISREADS,
    EVERY_KEYWORD,
    INLINE_FLAGS,
    INNER_ANCHOR,
    LARGE_REPEAT,
    LOOKAROUND,
    NUL_ESCAPE,
    REPEAT_OF_A_REPEAT_OR_ANCHOR,
    REPEATED_GROUP,
    SYNTAX_THAT_RUST_READS_OTHERWISE,
    UNICODE_CLASS,
    WORD_BOUNDARY,
    Dialect,
)

_CORE = words("type description properties required items enum anyOf")
_REFERENCES = words("$ref $defs")
_LENGTHS = words("minLength maxLength")
_COUNTS = words("minItems maxItems")
_RANGE = words("minimum maximum")
_OPEN_RANGE = words("exclusiveMinimum exclusiveMaximum")
_KEY_COUNTS = words("minProperties maxProperties")
_SCALARS = words("string number boolean")
# What servers that publish no list are known to take.
_COMMON = (
    _CORE | _REFERENCES | _LENGTHS | _COUNTS | _RANGE | _OPEN_RANGE | _KEY_COUNTS
) | words(
    "additionalProperties const pattern format multipleOf uniqueItems default title"
)
_STRICT_FORMATS = words("date-time time date duration email hostname ipv4 ipv6 uuid")
_ONLY_FIELDS_AT_ROOT = EVERY_KEYWORD - words("type properties required")
_CLAUDE_KEY = r"[a-zA-Z0-9_.-]{1,64}"
_GEMINI_TOOL = r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}"
_VERTEX_REGEX = "https://github.com/langfuse/langfuse/issues/14770", "2026-07-03"
# OpenAI's strict mode and vLLM compile schemas with llguidance, whose regexes are Rust's.
_LLGUIDANCE = "https://github.com/guidance-ai/llguidance", "2026-12-25"
_LLGUIDANCE_FORMATS = _STRICT_FORMATS - {"ipv6"}  # its grammar lacks "::ffff:1.2.3.4"
_NOT_IN_LLGUIDANCE = (
    LOOKAROUND,
    BACKREFERENCE,
    WORD_BOUNDARY,
    INNER_ANCHOR,
    BARE_BRACKET_IN_A_CLASS,
    NUL_ESCAPE,
    SYNTAX_THAT_RUST_READS_OTHERWISE,
)

OPENAI = Dialect(
    "openai",
    sources=(("https://github.com/openai/openai-openapi", "2026-08-21"),),
    as_written=True,
    python_regex=True,
    needs_items=True,
    needs_properties=True,
    needs_declared=False,
)
OPENAI_STRICT = Dialect(
    "openai_strict",
    sources=(
        (
            "https://developers.openai.com/api/docs/guides/structured-outputs",
            "2026-11-14",
        ),
        _LLGUIDANCE,
    ),
    keywords=(_CORE | _REFERENCES | _LENGTHS | _COUNTS | _RANGE | _OPEN_RANGE)
    | words("additionalProperties const pattern format multipleOf title"),
    formats=_LLGUIDANCE_FORMATS,
    refused_regex=_NOT_IN_LLGUIDANCE,
    refused_beside_length=REPEATED_GROUP,
    ceilings={"multipleOf": 3600, **dict.fromkeys(_LENGTHS | _COUNTS, 10**9)},
    short_numbers=True,
    python_regex=True,
    enum_kinds=_SCALARS,
    bare_references=True,
    inline_depth=4,  # a wrapper or a pair can double each level, and ten are allowed
    typed=True,
    needs_items=True,
    needs_properties=True,
    closes_objects=True,
    all_required=True,
    schema_limits={
        "object levels": 10,
        "properties": 5000,
        "enum values": 1000,
        "characters of names and values": 120_000,
        "characters in an enum of over 250 values": 15_000,
    },
    plain=OPENAI,
)
ANTHROPIC = Dialect(
    "anthropic",
    sources=(
        (
            "https://platform.claude.com/docs/en/agents-and-tools/tool-use/define-tools",
            "2026-12-25",
        ),
        ("https://github.com/anthropics/claude-code/issues/79418", "2026-12-25"),
    ),
    as_written=True,
    key_name=_CLAUDE_KEY,
    needs_declared=False,
)
ANTHROPIC_STRICT = Dialect(
    "anthropic_strict",
    sources=(
        (
            "https://platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules",
            "2026-12-25",
        ),
    ),
    # No references: the limits on a request count what is behind them.
    keywords=_CORE
    | words("additionalProperties const pattern format minItems default title"),
    key_name=_CLAUDE_KEY,
    formats=_STRICT_FORMATS | {"uri"},
    refused_regex=(
        LOOKAROUND,
        BACKREFERENCE,
        WORD_BOUNDARY,
        UNICODE_CLASS,
        LARGE_REPEAT,
    ),
    ceilings={"minItems": 1},
    enum_kinds=_SCALARS,
    typed=True,
    needs_items=True,
    needs_properties=True,
    closes_objects=True,
    request_limits={
        "strict tools": 20,
        "optional parameters": 24,
        "union parameters": 16,
    },
    plain=ANTHROPIC,
)
GEMINI = Dialect(
    "gemini",
    sources=(
        ("https://github.com/googleapis/python-genai", "2026-12-25"),
        _VERTEX_REGEX,
    ),
    refused_regex=(UNICODE_CLASS,),
    keywords=(_COMMON - words("const multipleOf uniqueItems") - _KEY_COUNTS)
    | {"prefixItems"},
    tool_name=_GEMINI_TOOL,
    enum_kinds=words("string number"),
    inlines=True,
    recursion="optional",
    inline_depth=15,
    request_limits={"tools": 512},
)
GEMINI_INTERACTIONS = replace(
    GEMINI,
    name="gemini_interactions",
    keywords=GEMINI.keywords - _LENGTHS,  # taken, but ignored
)
GEMINI_OPENAPI = Dialect(
    "gemini_openapi",
    sources=(
        (
            "https://docs.cloud.google.com/vertex-ai/generative-ai/docs/model-reference/function-calling",
            "2026-12-25",
        ),
        ("https://github.com/anomalyco/opencode/issues/15795", "2026-12-25"),
        _VERTEX_REGEX,
    ),
    keywords=(_CORE | _LENGTHS | _COUNTS | _RANGE | _KEY_COUNTS)
    | words("format title nullable pattern default"),
    tool_name=_GEMINI_TOOL,
    key_name=r"[a-zA-Z_][a-zA-Z0-9_]{0,63}",
    formats=words("date-time"),
    refused_regex=(UNICODE_CLASS,),
    enum_kinds=words("string"),
    refused_member=r"^(?![\s\S])",  # the empty string
    type_lists=False,
    bare_unions=True,
    inline_depth=14,  # a pair can double each level, and Vertex allows 32
    typed=True,
    needs_items=True,
    needs_fields=True,
    request_limits={"tools": 512},
)
XAI = Dialect(
    "xai",
    sources=(
        (
            "https://docs.x.ai/developers/model-capabilities/text/structured-outputs",
            "2026-10-16",
        ),
        ("https://github.com/NousResearch/hermes-agent/issues/27907", "2026-12-25"),
    ),
    keywords=(_COMMON - words("multipleOf uniqueItems default title"))
    | {"prefixItems"},
    formats=words("date time date-time email uuid ipv4 ipv6 uri"),
    refused_regex=(
        LOOKAROUND,
        BACKREFERENCE,
        WORD_BOUNDARY,
        UNICODE_CLASS,
        INLINE_FLAGS,
    ),
    whole_match=True,
    enum_kinds=_SCALARS,
    refused_member="/",
    bare_references=True,
    recursion="none",
    needs_items=True,
    closed_by_default=True,
    request_limits={"tools": 350},
)
MISTRAL = Dialect(
    "mistral",
    # Its validator reads Draft 7, which has no prefixItems and takes patterns as Python's.
    sources=(("https://github.com/mistralai/mistral-common", "2026-12-25"),),
    keywords=_COMMON,
    python_regex=True,
)
BEDROCK = Dialect(
    "bedrock",
    # The hosted model's rules apply, so these are Claude's and Nova's together.
    sources=(
        (
            "https://docs.aws.amazon.com/nova/latest/userguide/prompting-tool-troubleshooting.html",
            "2026-12-25",
        ),
    ),
    keywords=_COMMON - _REFERENCES,
    not_at_root=_ONLY_FIELDS_AT_ROOT,
    key_name=_CLAUDE_KEY,
    refused_regex=(LOOKAROUND,),
)
COHERE = Dialect(
    "cohere",
    sources=(
        ("https://github.com/cohere-ai/cohere-developer-experience", "2026-08-20"),
    ),
    keywords=(_CORE | _REFERENCES)
    | words("additionalProperties const pattern format uniqueItems"),
    tool_name=r"[a-zA-Z_][a-zA-Z0-9_]{0,63}",
    refused_regex=(LOOKAROUND,),
)
OLLAMA = Dialect(
    "ollama",
    # The server drops any other keyword without a word.
    sources=(
        ("https://github.com/ollama/ollama/blob/main/api/types.go", "2026-08-21"),
    ),
    keywords=_CORE,
    not_at_root=_ONLY_FIELDS_AT_ROOT,
)
DEEPSEEK = Dialect(
    "deepseek",
    sources=(
        ("https://api-docs.deepseek.com/guides/tool_calls", "2026-12-25"),
        ("https://api-docs.deepseek.com/api/create-chat-completion", "2026-12-25"),
        ("https://github.com/Dokploy/mcp/issues/43", "2026-05-21"),  # [ in a class
        ("https://github.com/zed-industries/zed/issues/64386", "2026-09-17"),  # \0
    ),
    keywords=_COMMON,
    refused_regex=(BARE_BRACKET_IN_A_CLASS, NUL_ESCAPE),
    inlines=True,
    request_limits={"tools": 128},
)
MOONSHOT = Dialect(
    "moonshot",
    sources=(("https://github.com/MoonshotAI/walle", "2026-06-29"),),
    keywords=(_CORE | _REFERENCES | _LENGTHS | _COUNTS | _RANGE)
    | words("additionalProperties default"),
    tool_name=r"[a-zA-Z][a-zA-Z0-9_-]{0,63}",
    key_name=r"(?s)(?!(\$defs|\$ref|anyOf|required|additionalProperties)\Z).*",
    enum_kinds=_SCALARS,
    # `validateTypeAndKeywords` in its validator.go refuses a limit or a default beside one.
    type_lists=False,
    bare_references=True,
    inlines=True,
    inline_depth=8,
    ceilings={"enum": 1000},
)
# The next two compile a schema to a grammar, and tests/corpus/test_grammars.py runs their
# compilers. They get no references: the chat templates of Qwen, GLM and gpt-oss do not follow them.
LLAMA_CPP = Dialect(
    "llama_cpp",
    sources=(
        (
            "https://github.com/ggml-org/llama.cpp/blob/master/common/json-schema-to-grammar.cpp",
            "2026-12-25",
        ),
    ),
    keywords=(_CORE | _LENGTHS | _COUNTS | _RANGE)
    | words("additionalProperties pattern format"),
    # It takes any key "$ref" for a reference: a property's, or one in a default or an enum.
    # And it copies an open object's keys into character classes, unescaped.
    key_name=r"(?!\$ref\Z)[ !#-\[_-~]+",
    enum_kinds=_SCALARS,
    formats=words("date uuid"),  # its times allow only whole seconds or milliseconds
    # It copies a pattern into the grammar of the JSON text: a class escape such as \d breaks
    # that, and `.` would match the closing quote. So: anchors, plain characters and classes.
    regex_subset=(
        r"\^(?:\((?:\?:)?|\||\\[.$^|()\[\]{}*+?]|"
        r"(?:[ !#%-',\-/-9:->@-Z_-z~]|\)|"
        r"\[-?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|[ !#-,./0-9:-Z_-~])+-?\])"
        r"(?:[*+?]|(?<!\))\{[0-9]{1,3}(?:,[0-9]{0,3})?\})?)+\$"
    ),
    whole_match=True,
    # A repetition is written out, and a grammar with 2,000 copies is refused.
    ceilings={
        **dict.fromkeys(_LENGTHS, 1000),
        **dict.fromkeys(_COUNTS, 100),
    },
    short_numbers=True,
    lists_any_type=True,
    closed_by_default=True,
)
# vLLM compiles with xgrammar by default, or with llguidance, so this is what both take.
# The remarks are on xgrammar 0.2.9, whose `Grammar.from_json_schema` shows each of them.
VLLM = Dialect(
    "vllm",
    sources=(
        ("https://github.com/mlc-ai/xgrammar", "2026-12-31"),
        ("https://github.com/mlc-ai/xgrammar/issues/800", "2026-08-03"),  # escapes
        _LLGUIDANCE,
    ),
    # No lengths: a string that has one is a run of [^"\\\r\n], so it holds no escape.
    keywords=(_CORE | _COUNTS | _RANGE | _OPEN_RANGE)
    | words("additionalProperties pattern format default"),
    # Its `hostname` has no capitals, and its `email` no domain such as "a.b.c" or "[10.0.0.1]".
    # Its times lack only a small "t" or "z", which spell the same time.
    formats=_LLGUIDANCE_FORMATS - words("email hostname"),
    refused_regex=(
        *_NOT_IN_LLGUIDANCE,
        UNICODE_CLASS,
        INLINE_FLAGS,
        REPEAT_OF_A_REPEAT_OR_ANCHOR,
        ESCAPE_THAT_XGRAMMAR_MISREADS,
    ),
    # It holds a pattern against all that stands between the quotes, escapes and all.
    whole_match=True,
    escapes_in_patterns=False,
    ceilings=dict.fromkeys(_COUNTS, 10**9),
    short_numbers=True,
    # A number that has a bound gets six decimals at most. An empty range does not compile,
    # nor does a fraction as an integer's bound.
    whole_ranges=True,
    enum_kinds=_SCALARS,  # a listed array or object has one spelling, with no space
    needs_items=True,  # without `items`, an array that has a count can only be empty
    closed_by_default=True,
)
MCP = Dialect(
    "mcp",
    # The protocol takes any schema. Its clients drop a tool that their own rules refuse.
    sources=(
        ("https://github.com/modelcontextprotocol/modelcontextprotocol", "2026-07-28"),
        # Claude Code: a property named `uids[]`, and a union or a condition at the root.
        ("https://github.com/anthropics/claude-code/issues/92648", "2026-09-07"),
        ("https://github.com/anthropics/claude-code/issues/95504", "2026-09-19"),
        # VS Code: an array without `items`, and a tuple.
        ("https://github.com/microsoft/vscode/issues/244467", "2025-03-24"),
        # Cursor: 60 characters in the names of the server and the tool together.
        ("https://github.com/ComposioHQ/composio/issues/2788", "2026-02-27"),
    ),
    as_written=True,
    tool_name=r"[A-Za-z0-9._-]{1,59}",
    key_name=_CLAUDE_KEY,
    needs_items=True,
    boolean_items=False,  # VS Code takes `false` for no items
    needs_declared=False,
)

# The policies of a provider file. They stand for gateways, and so have no source of their own.
PASSTHROUGH = Dialect("passthrough", (), as_written=True, needs_declared=False)
FLATTEN_UNION = replace(PASSTHROUGH.without(words("oneOf anyOf")), name="flatten_union")
STRIP_UNSUPPORTED = replace(
    PASSTHROUGH.without(_LENGTHS | _COUNTS | words("pattern minContains maxContains")),
    name="strip_unsupported",
)

YARDSTICK = OPENAI
"""A tool is kept near the size that it has here, where nearly any schema is sent as it is written."""

DIALECTS = {
    dialect.name: dialect
    for dialect in list(vars().values())
    if isinstance(dialect, Dialect)
}
