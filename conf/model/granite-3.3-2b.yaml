id: ibm-granite/granite-3.3-2b-instruct
revision: "707f574c62054322f6b5b04b6d075f0a8f05e0f0"
depth: 40
width: 2048
parameters: 2_534_000_000
checked: true
template_kwargs: {thinking: true}
thinking: {opening: <think>, closing: </think>}
system_role: false  # its template asks it to think only when there is no system turn
