from django.urls import path

from composer.workflows.api.socket import ChatConsumer

websocket_urlpatterns = [path("api/ws/chat", ChatConsumer.as_asgi())]
