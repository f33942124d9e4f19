from django.urls import path

from composer.workflows.consumers import ChatConsumer

websocket_urlpatterns = [path("api/ws/chat", ChatConsumer.as_asgi())]
