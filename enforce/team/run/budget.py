"""`--max-turns`. The count is kept in a file, because items that run at once do so in processes of their own."""

from enforce.rules.refusal import Refusal, Refused
from enforce.rules.wording import counted
from enforce.store.local import Local
from enforce.system.files import remove

_BUDGET = "run/budget.json"


def set_budget(local: Local, most: int | None) -> None:
    if most is None:
        remove(local.path(_BUDGET))
    else:
        local.write(_BUDGET, {"most": most, "left": most})


def spend(local: Local, wanted: int = 1) -> int:
    """Gives how many of the turns may start, which is at least one."""
    with local.exclusive("budget-mutex"):
        if (budget := local.read(_BUDGET)) is None:
            return wanted
        if not (granted := min(wanted, int(budget["left"]))):
            message = f"the budget of {counted(budget['most'], 'turn')} is spent, and there is more to do"
            raise Refused(Refusal("budget-spent", message, "Run this again to go on. All that was done is kept."))
        local.write(_BUDGET, budget | {"left": budget["left"] - granted})
        return granted
