import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402

from chatrooms.tables import consumers as grid_routing  # noqa: E402
from chatrooms.tables.saved_views import consumers as view_routing  # noqa: E402
from chatrooms.timeline import consumers as conversation_routing  # noqa: E402
from commands.dashboards import consumers as dashboard_routing  # noqa: E402
from composer import routing as composer_routing  # noqa: E402
from composer.workflows import routing as workflow_routing  # noqa: E402
from config.serving.http import HttpApplication  # noqa: E402

websocket_urlpatterns = [
    *composer_routing.websocket_urlpatterns,
    *workflow_routing.websocket_urlpatterns,
    *grid_routing.websocket_urlpatterns,
    *view_routing.websocket_urlpatterns,
    *conversation_routing.websocket_urlpatterns,
    *dashboard_routing.websocket_urlpatterns,
]

http_application = HttpApplication()
application = ProtocolTypeRouter({"http": http_application, "websocket": URLRouter(websocket_urlpatterns)})
