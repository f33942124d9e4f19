from django.urls import path

from composer.socket.consumer import ComposerConsumer
from composer.socket.docs import SOCKET_PATH

websocket_urlpatterns = [path(SOCKET_PATH, ComposerConsumer.as_asgi())]
