"""The workflow.

             +------------ repair, or sample again ------------+
             v                                                 |
    plan -> order -> attempt, N at once -------------------> select -> the best candidate
                     (generate -> lint -> simulate)

An attempt is one node, so a candidate is simulated while the others are still being written.
The state is plain data. Whatever is alive (the model, the checker) comes through the context.
"""

import asyncio
import operator
from dataclasses import asdict
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from cass_agent.attempt import Attempt, ranked
from cass_agent.rounds import MIN_ANSWER, Order, orders
from cass_agent.workshop import Workshop
from cass_verify.verdict import CannotJudge

__all__ = ["WORKFLOW", "State", "attempts_in"]


class State(TypedDict, total=False):
    prompt: str
    orders: list[dict[str, Any]]
    attempts: Annotated[list[dict[str, Any]], operator.add]
    settled: bool


def attempts_in(state: State) -> list[Attempt]:
    return sorted((Attempt(**fields) for fields in state.get("attempts", ())), key=lambda a: a.number)


async def plan(state: State, runtime: Runtime[Workshop]) -> State:
    """Turn the plan into a prompt, and refuse one that leaves no room for an answer."""
    shop = runtime.context
    prompt = shop.prompts.sample()
    size, model = shop.generator.count_tokens(prompt), shop.generator
    if size + MIN_ANSWER > model.context_length:
        raise CannotJudge(
            f"the spec takes {size:,} tokens, and {model.name} can hold {model.context_length:,}; "
            "shorten it, or split it by module"
        )
    if size + MIN_ANSWER > shop.budget.max_tokens:
        raise CannotJudge(
            f"the spec alone takes {size:,} of the {shop.budget.max_tokens:,} tokens allowed; "
            "shorten it, or raise --max-tokens"
        )
    return {"prompt": prompt}


async def order(state: State, runtime: Runtime[Workshop]) -> State:
    """Ask for fresh samples, and for repairs of the best candidate that has had none."""
    shop, attempts = runtime.context, attempts_in(state)
    repaired = {attempt.code for attempt in attempts if attempt.number in {a.parent for a in attempts}}
    repair = None
    if faulty := next((attempt for attempt in ranked(attempts) if attempt.code not in repaired), None):
        repair = faulty.number, shop.prompts.repair(await shop.examine(faulty.code))
    made = orders(shop.budget, attempts, shop.generator, state["prompt"], repair)
    return {"orders": [asdict(item) for item in made]}


def dispatch(state: State) -> list[Send] | str:
    return [Send("attempt", State(orders=[fields])) for fields in state["orders"]] or END


async def attempt(state: State, runtime: Runtime[Workshop]) -> State:
    shop = runtime.context
    written = await shop.generate(Order(**state["orders"][0]))
    judged = await shop.check(written) if written.code else written
    await asyncio.to_thread(shop.record, judged)
    return {"attempts": [judged.to_json()]}


async def select(state: State) -> State:
    """Stop at a verified design, or at a clean one that no oracle could tell from a better."""
    best = next(iter(ranked(attempts_in(state))), None)
    clean = best is not None and best.verdict == "unverified" and not best.warnings
    return {"settled": clean or (best is not None and best.verdict == "verified")}


def go_on(state: State) -> str:
    return END if state["settled"] else "order"


WORKFLOW = StateGraph(State, context_schema=Workshop)
WORKFLOW.add_node(plan).add_node(order).add_node(attempt).add_node(select)
WORKFLOW.add_edge(START, "plan")
WORKFLOW.add_edge("plan", "order")
WORKFLOW.add_conditional_edges("order", dispatch, ["attempt", END])
WORKFLOW.add_edge("attempt", "select")
WORKFLOW.add_conditional_edges("select", go_on, ["order", END])
