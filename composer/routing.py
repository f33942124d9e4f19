from django.urls import path

from composer.consumers.chat import ComposerConsumer
from composer.consumers.docs import SOCKET_PATH

websocket_urlpatterns = [path(SOCKET_PATH, ComposerConsumer.as_asgi())]
