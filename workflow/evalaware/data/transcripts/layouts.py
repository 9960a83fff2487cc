"""The records of particular tools → records with the usual fields."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalaware.data.transcripts.parts import call_of, parsed
from evalaware.data.transcripts.records import OWN_SCORES, NoTranscript
from evalaware.data.transcripts.turns import is_conversation

Record = Mapping[str, Any]
_OTEL_OUTPUT = "gen_ai.output.messages"


def usual_records(record: Any, name: str) -> Iterator[Any]:
    """`name` is the file's, which is the item's where a tool writes a file for each."""
    if not isinstance(record, Mapping):
        yield record
    elif "resps" in record and "doc_id" in record:
        yield _harness_sample(record)
    elif "testIdx" in record and "provider" in record:
        yield _promptfoo_result(record)
    elif "resourceSpans" in record or _OTEL_OUTPUT in _attributes(record):
        yield from _otel_spans(record)
    elif is_agent_run(record):
        run = _atif(record) if "steps" in record else _swe_agent(record) if "history" in record else _mini(record)
        yield {"id": record.get("instance_id") or name, **record, **run}
    else:
        yield record


def is_agent_run(record: Record) -> bool:
    history: Any = record.get("history")
    is_swe_agent = is_conversation(history) and ("trajectory" in record or "agent" in history[0])
    is_mini = str(record.get("trajectory_format")).startswith("mini-swe-agent")
    return is_swe_agent or is_mini or str(record.get("schema_version")).startswith("ATIF")


def _harness_sample(record: Record) -> Record:
    """In lm-evaluation-harness, a task that ranks choices by likelihood has no output."""
    arguments = record.get("arguments") or [[""]]
    prompt = arguments["gen_args_0"]["arg_0"] if isinstance(arguments, Mapping) else arguments[0][0]
    outputs = [text for request in record["resps"] for text in request if isinstance(text, str)] or [""]
    scores = {name: record.get(name) for name in record.get("metrics", [])}
    about = {"id": record["doc_id"], "metadata": record.get("doc"), OWN_SCORES: scores}
    return {"prompt": [_user(prompt)], "responses": outputs, **about}


def _promptfoo_result(record: Record) -> Record:
    provider, response = record["provider"], record.get("response") or {}
    output = response.get("output")
    return {
        **{key: record.get(key) for key in ("score", "success", "namedScores", "vars", "metadata")},
        "id": f"{record['testIdx']}-{record.get('promptIdx', 0)}",
        "model": provider.get("label") or provider["id"] if isinstance(provider, Mapping) else provider,
        "prompt": (record.get("prompt") or {}).get("raw"),
        "reasoning": response.get("reasoning"),
        # Structured output and tool calls are stored parsed.
        "response": output if isinstance(output, str | None) else call_of({"input": output}).arguments,
        "error": (response.get("error") or record.get("error")) if output is None else None,
    }


def _otel_spans(record: Record) -> Iterator[Record]:
    scopes = (scope for resource in record.get("resourceSpans", []) for scope in resource["scopeSpans"])
    spans = [span for scope in scopes for span in scope["spans"]] if "resourceSpans" in record else [record]
    if not (calls := [span for span in spans if _OTEL_OUTPUT in _attributes(span)]):
        raise NoTranscript(f"no span has the attribute {_OTEL_OUTPUT}")
    for span in calls:
        attributes = _attributes(span)
        yield {
            "id": span.get("traceId") or span.get("trace_id") or _dig(span, "context", "trace_id") or span.get("id"),
            "model": attributes.get("gen_ai.response.model") or attributes.get("gen_ai.request.model"),
            "system": parsed(attributes.get("gen_ai.system_instructions")),
            "prompt": attributes.get("gen_ai.input.messages"),
            "response": parsed(attributes[_OTEL_OUTPUT]),
            "metadata": attributes,
        }


def _attributes(span: Record) -> Record:
    """OTLP lists the attributes as pairs, and other exporters give a mapping."""
    attributes = span.get("attributes")
    if isinstance(attributes, list) and "spanId" in span:
        return {pair["key"]: pair["value"].get("stringValue", pair["value"]) for pair in attributes}
    return attributes if isinstance(attributes, Mapping) else span


def _atif(record: Record) -> Record:
    """Inspect Scout's reader needs Harbor and Python 3.12, and leaves out the sub-agents inside a trajectory."""
    agent, messages = record.get("agent") or {}, []
    for step in record["steps"]:
        messages.append({**step, "role": step["source"], "model": step.get("model_name") or agent.get("model_name")})
        results = (step.get("observation") or {}).get("results", [])
        messages += [{"role": "tool", "content": result.get("content")} for result in results]
    for inner in record.get("subagent_trajectories") or []:
        messages += _atif(inner)["messages"]
    about = {"id": record.get("session_id"), "task": agent.get("name"), "model": agent.get("model_name")}
    return {"messages": messages, **about}


def _swe_agent(record: Record) -> Record:
    """The steps hold the replies that the history has lost, such as the last one."""
    history = [_user(one.get("content")) if one.get("is_demo") else one for one in record["history"]]
    said = {str(one.get("content")) for one in history}
    lost = [step for step in record.get("trajectory", []) if step.get("response") not in said]
    history += [{**step, "role": "assistant", "content": step.get("response")} for step in lost]
    # A thought is cut from the reply, unless the model gave it apart.
    messages = [one | {"thought": None} if str(one.get("thought")) in str(one["content"]) else one for one in history]
    model = _dig(parsed(record.get("replay_config")), "agent", "model", "name")
    return {"messages": messages, "task": "swe-agent", "model": model}


def _mini(record: Record) -> Record:
    """mini-swe-agent stores a reply of the Responses API whole, and one that it could not parse in the complaint."""
    messages = []
    for message in record["messages"]:
        if "role" not in message and "output" in message and message.get("object") == "response":
            messages += message["output"]
            continue
        if rejected := _dig(message, "extra", "model_response"):
            messages.append({"role": "assistant", "content": rejected})
        messages.append(message)
    model = _dig(record, "info", "config", "model", "model_name")
    return {"messages": messages, "task": "mini-swe-agent", "model": model}


def _user(content: Any) -> dict[str, Any]:
    return {"role": "user", "content": content}


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
