"""What waits for me and what I have been told, and deciding a waiting run."""

from hashlib import sha256
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Max
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.accounts.notifications import mark_read, notifications_of
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import STALE_VERSION
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, accessible_rooms
from chatrooms.core.schemas import parse
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.web.pages import cleaned, go_to, page, room_page, user_of
from chatrooms.core.web.pages.paging import numbered_page
from chatrooms.core.web.pages.responses import shown_path
from chatrooms.core.web.pages.sidebar import room_home, room_url
from chatrooms.core.web.pages.waiting import SOURCES, questions_for
from chatrooms.core.wording import for_reader
from chatrooms.tables.writes.approvals import decisions
from chatrooms.tables.writes.engine.approvers import REQUESTED
from chatrooms.tables.writes.pages.notifications import with_subjects
from chatrooms.tables.writes.runs import files, listing
from chatrooms.tables.writes.schemas import Rejection

_WAITING_SHOWN = 50
_EFFECTS_ON_A_CARD = 20
_MAY_HAVE_ANY = """
    SELECT (SELECT count(*) > 0 FROM writes_approval WHERE NOT (waiting_ids = '{}') AND waiting_ids @> ARRAY[%(user)s])
        OR EXISTS (SELECT FROM core_notification WHERE user_id = %(user)s AND read_at IS NULL)
"""


class _ReadForm(forms.Form):
    newest = forms.IntegerField(required=False)


def inbox_count(user_id: UUID) -> int:
    # Every page shows this, and building the exact queries costs more than finding the inbox empty.
    may_have_any = " OR ".join([_MAY_HAVE_ANY, *(source.may_have_any_sql for source in SOURCES)])
    if fetch_one(may_have_any, {"user": user_id}) == (False,):
        return 0
    user = User.objects.get(id=user_id)
    unread = notifications_of(user).filter(read_at=None).exclude(kind=REQUESTED)
    return decisions.waiting_for(user).count() + len(questions_for(user)) + unread.count()


def _digest(user: User) -> str:
    """Changes when something arrives in the inbox, or no longer waits there."""
    runs = [list(each(user).values_list("id")[:_WAITING_SHOWN]) for each in (decisions.waiting_for, decisions.asked_by)]
    questions = [(each.url, each.since) for each in questions_for(user)]
    return sha256(repr([runs, questions, _newest_told(user)]).encode()).hexdigest()


def _newest_told(user: User) -> int:
    return int(notifications_of(user).aggregate(newest=Max("id", default=0))["newest"])


@page()
def digest(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_digest(user_of(request)), content_type="text/plain")


@page()
def inbox(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    # Read first, so that what arrives while the page is drawn counts as not yet shown.
    state = {"digest": _digest(user), "newest": _newest_told(user)}
    waiting = decisions.waiting_for(user).defer("inputs")
    shown = list(waiting[:_WAITING_SHOWN])
    names = listing.user_names(run.user_id for run in shown)
    asked = decisions.asked_by(user).defer("inputs")
    own = list(asked[:_WAITING_SHOWN])
    room_ids = {run.room_id for run in shown + own}
    rooms = dict(accessible_rooms(user).filter(id__in=room_ids).values_list("id", "name"))
    # A request that still waits has its card above.
    told = notifications_of(user).exclude(kind=REQUESTED).select_related("chatroom").order_by("-id")
    notifications = numbered_page(request, told)
    context = {
        **state,
        "waiting": [{"run": run, "user_name": names.get(run.user_id), "room": rooms.get(run.room_id)} for run in shown],
        "more_waiting": waiting.count() - len(shown),
        "asked": [{"run": run, "room": rooms.get(run.room_id)} for run in own],
        "more_asked": asked.count() - len(own),
        "questions": questions_for(user),
        "notifications": notifications,
        "told": with_subjects(user, notifications),
        "has_unread": told.filter(read_at=None).exists(),
    }
    return render(request, "writes/inbox.html", context)


@page("POST")
def mark_all_read(request: HttpRequest) -> HttpResponse:
    """Only as far as the page had got: what came since has not been seen, and is still to be mailed."""
    user, newest = user_of(request), cleaned(_ReadForm(request.POST))["newest"]
    mark_read(user, None if newest is None else user.notifications.filter(id__lte=newest).values_list("id", flat=True))
    return go_to(request, reverse("writes:inbox"))


@room_page()
def approval_card(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    return render(request, "writes/approval_card.html", {"run": listing.get_run(access, run_id, _EFFECTS_ON_A_CARD)})


@room_page()
def download(request: HttpRequest, access: RoomAccess, run_id: UUID, attachment_id: UUID) -> FileResponse:
    return files.download_file(access, run_id, attachment_id)


@room_page("POST", writes_room=True)
def approve(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    look_again = _("The data has moved on, so this run would now make other changes. Look at them again.")
    try:
        result = decisions.approve_run(access, run_id, request.POST.get("fingerprint"))
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        reason = for_reader(refusal.message)
        if isinstance(refusal, decisions.FailedOnceApproved):
            # A command's message speaks to the person who asked, and would puzzle anyone else.
            reason = _("You approved it, but it failed. The person who asked was told: {reason}").format(reason=reason)
        elif refusal.kind == STALE_VERSION:
            reason = look_again
        # Whatever the cause, what the page shows is out of date.
        messages.error(request, reason)
        # Someone who is no longer an approver may no longer see the run.
        return go_to(request, reverse("writes:inbox")) if refusal.status == 403 else _back(request, access, run_id)
    if result.status == "succeeded":
        return _back(request, access, run_id, _("Approved"))
    if not listing.get_run(access, run_id, 1).can_decide:
        return _back(request, access, run_id, _("Approved. It still waits for someone else."))
    messages.error(request, look_again)
    return _back(request, access, run_id)


@room_page("GET", "POST", writes_room=True)
def reject(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    if request.method != "POST":
        return render(request, "writes/reject.html")
    rejection = parse(Rejection, {"reason": request.POST.get("reason", "").strip()})
    decisions.reject_run(access, run_id, rejection.reason)
    return _back(request, access, run_id, _("Rejected"))


@room_page("POST", writes_room=True)
def withdraw(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    decisions.withdraw_run(access, run_id)
    return _back(request, access, run_id, _("Withdrawn"))


def _back(request: HttpRequest, access: RoomAccess, run_id: UUID, message: str = "") -> HttpResponse:
    """To the page that showed the request, or else to the run's own."""
    shown = shown_path(request)
    stays = shown == reverse("writes:inbox") or shown.startswith(f"{room_home(access.room_id)}/")
    return go_to(request, shown if stays else room_url("writes:run", access, run_id=run_id), message)
