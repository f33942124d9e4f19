from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chatrooms.core.lifetimes import KINDS, in_words
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page
from chatrooms.tables.storage.measuring import measure_room


@room_page(runs_queries=True)
def storage(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    measured = measure_room(access)
    expiring = [(KINDS[each.kind], each, in_words(each.days_kept)) for each in measured.expiring]
    return render(request, "tables/storage.html", {"storage": measured, "expiring": expiring})
