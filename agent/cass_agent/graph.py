"""The workflow.

             +------------------ repair, or sample again ------------------+
             v                                                             |
    plan -> order -> attempt, N at once ---------------------> search -> select -> harvest
                     (generate -> lint, mend -> simulate)

An attempt is one node, so a candidate is simulated while the others are still being written.
The state is plain data. Whatever is alive (the model, the assessor) comes through the context.
"""

import asyncio
import operator
from dataclasses import asdict
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from cass_agent.attempt import Attempt, ranked
from cass_agent.refresh.schedule import Schedule
from cass_agent.retrieval import nearest
from cass_agent.rounds import MIN_ANSWER, Order, next_round, orders, repairs_pay
from cass_agent.task import TooLong
from cass_agent.workshop import Workshop

__all__ = ["STEPS_A_ROUND", "WORKFLOW", "State", "attempts_in"]

STEPS_A_ROUND = 4
_EXAMPLE_ROUND = 3  # An example costs as much as several candidates, so it waits until those have failed.


class State(TypedDict, total=False):
    prompt: str
    orders: list[dict[str, Any]]
    attempts: Annotated[list[dict[str, Any]], operator.add]
    settled: bool
    refit_due: bool


def attempts_in(state: State) -> list[Attempt]:
    return sorted((Attempt(**fields) for fields in state.get("attempts", ())), key=lambda a: a.number)


async def plan(state: State, runtime: Runtime[Workshop]) -> State:
    """Turn the plan into a prompt, and refuse one that leaves no room for an answer."""
    shop = runtime.context
    prompt = shop.prompts.sample()
    size, model = shop.generator.count_tokens(prompt), shop.generator
    if size + MIN_ANSWER > model.context_length:
        raise TooLong(
            f"the spec takes {size:,} tokens, and {model.name} can hold {model.context_length:,}; "
            "shorten it, or split it by module"
        )
    if size + MIN_ANSWER > shop.budget.max_tokens:
        raise TooLong(
            f"the spec alone takes {size:,} of the {shop.budget.max_tokens:,} tokens allowed; "
            "shorten it, or raise --max-tokens"
        )
    return {"prompt": prompt}


async def order(state: State, runtime: Runtime[Workshop]) -> State:
    """Ask for fresh samples, and for repairs of the best candidate that has had none."""
    shop, attempts = runtime.context, attempts_in(state)
    budget, model = shop.budget, shop.generator
    if next_round(attempts) > budget.rounds:
        return {"orders": []}
    repaired = {a.code for a in attempts if a.number in {b.parent for b in attempts if b.model == model.name}}
    faulty = next((a for a in ranked(attempts) if a.verdict == "failed" and a.code not in repaired), None)
    repair = None
    if faulty and budget.uses("repair") and repairs_pay(attempts, model.name):
        result = await asyncio.to_thread(shop.assessor.examine, faulty.code)
        repair = faulty.number, shop.prompts.repair(result)
    made = orders(budget, attempts, model, state["prompt"], repair)
    if made and budget.uses("retrieval") and next_round(attempts) >= _EXAMPLE_ROUND:
        own = await asyncio.to_thread(shop.record.store.samples.examples) if shop.record else ()
        example = await asyncio.to_thread(nearest, shop.prompts.spec, own)
        made = orders(budget, attempts, model, shop.prompts.sample(example), repair) or made
    return {"orders": [asdict(item) for item in made]}


def dispatch(state: State) -> list[Send] | str:
    return [Send("attempt", State(orders=[fields])) for fields in state["orders"]] or "harvest"


async def attempt(state: State, runtime: Runtime[Workshop]) -> State:
    shop = runtime.context
    written = await shop.generate(Order(**state["orders"][0]))
    judged = await shop.check(written) if written.code else written
    await asyncio.to_thread(shop.keep, judged)
    return {"attempts": [judged.to_json()]}


async def search(state: State, runtime: Runtime[Workshop]) -> State:
    """If every candidate has failed, try small edits of the nearest misses."""
    shop, attempts = runtime.context, attempts_in(state)
    if not shop.budget.edits or shop.assessor.solved(attempts) or not any(a.misbehaves for a in attempts):
        return {}
    shop.observer.searching()
    found = await asyncio.to_thread(shop.assessor.search, attempts, shop.stopped)
    if found:
        await asyncio.to_thread(shop.keep, found)
    return {"attempts": [found.to_json()] if found else []}


async def select(state: State, runtime: Runtime[Workshop]) -> State:
    """Stop at a verified design. Where no oracle could tell a better, stop once candidates agree."""
    shop, attempts = runtime.context, attempts_in(state)
    best = next(iter(await asyncio.to_thread(shop.assessor.rank, attempts)), None)
    if best is None or best.verdict != "unverified":
        return {"settled": best is not None and best.verdict == "verified"}
    agreed = shop.assessor.poll.support.get(best.code, 0) >= 2 or shop.budget.candidates == 1
    voters = sum(a.verdict == "unverified" for a in attempts)
    return {"settled": (agreed and not best.warnings) or voters >= 2 * shop.budget.candidates}


def go_on(state: State) -> str:
    return "harvest" if state["settled"] else "order"


async def harvest(state: State, runtime: Runtime[Workshop]) -> State:
    """Find whether the samples stored so far make a refit due."""
    record, model = runtime.context.record, runtime.context.generator.name
    if record is None:
        return {"refit_due": False}
    return {"refit_due": await asyncio.to_thread(lambda: Schedule(record.store, model).is_due())}


WORKFLOW = StateGraph(State, context_schema=Workshop)
WORKFLOW.add_node(plan).add_node(order).add_node(attempt).add_node(search).add_node(select).add_node(harvest)
WORKFLOW.add_edge(START, "plan")
WORKFLOW.add_edge("plan", "order")
WORKFLOW.add_conditional_edges("order", dispatch, ["attempt", "harvest"])
WORKFLOW.add_edge("attempt", "search")
WORKFLOW.add_edge("search", "select")
WORKFLOW.add_conditional_edges("select", go_on, ["order", "harvest"])
WORKFLOW.add_edge("harvest", END)
