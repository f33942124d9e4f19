from django.urls import path

from chatrooms.tables.charts import pages

RESULT = "rooms/<uuid:chatroom_id>/result"

app_name = "charts"
urlpatterns = [
    path(RESULT, pages.result, name="result"),
    path(f"{RESULT}/records", pages.records),
    path(f"{RESULT}/download", pages.download),
]
