"""The routes that a client calls. None takes a session, and their errors have OAuth's shape."""

from uuid import UUID

from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.urls import reverse
from rest_framework.request import Request
from rest_framework.response import Response

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.web.rest import PublicView, operation
from commands.automation.oauth import clients, schemas
from commands.automation.oauth.addresses import issuer_of, resource_of
from commands.automation.oauth.cors import OpenToAnyOrigin
from commands.automation.oauth.models import GRANT_TYPES, SCOPES
from commands.automation.oauth.server import AUTH_METHODS, Revocation, Server

FORM = "application/x-www-form-urlencoded"


class OAuthView(OpenToAnyOrigin, PublicView):
    protocol_error_shape = schemas.OAuthError

    def initial(self, request: Request, *args: object, **kwargs: object) -> None:
        super().initial(request, *args, **kwargs)
        # Django refuses a Host that is not ours, which the documents would otherwise repeat.
        self.http_request.get_host()

    def refuse(self, refusal: Refusal) -> Response:
        is_invalid = refusal.kind is INVALID_REQUEST
        error = self.invalid_code(refusal) if is_invalid else refusal.code
        return Response({"error": error, "error_description": refusal.message}, 400 if is_invalid else refusal.status)

    def invalid_code(self, refusal: Refusal) -> str:
        return "invalid_request"


class ResourceMetadataView(OAuthView):
    @operation(schemas.ResourceMetadata)
    def get(self, chatroom_id: UUID) -> schemas.ResourceMetadata:
        """Find out who issues tokens for a room's MCP server

        The answer does not tell whether the room exists.
        """
        return schemas.ResourceMetadata(
            resource=resource_of(self.http_request, chatroom_id),
            authorization_servers=[issuer_of(self.http_request)],
            scopes_supported=list(SCOPES),
        )


class ServerMetadataView(OAuthView):
    @operation(schemas.ServerMetadata)
    def get(self) -> schemas.ServerMetadata:
        """Get the OAuth server's addresses and abilities"""
        issuer = issuer_of(self.http_request)
        return schemas.ServerMetadata(
            issuer=issuer,
            authorization_endpoint=issuer + reverse("oauth:consent"),
            token_endpoint=issuer + reverse("oauth:token"),
            registration_endpoint=issuer + reverse("oauth:register"),
            revocation_endpoint=issuer + reverse("oauth:revoke"),
            scopes_supported=list(SCOPES),
            grant_types_supported=GRANT_TYPES,
            token_endpoint_auth_methods_supported=AUTH_METHODS,
            revocation_endpoint_auth_methods_supported=AUTH_METHODS,
        )


class RegistrationView(OAuthView):
    @operation(schemas.RegisteredClient, status=201, writes=False)
    def post(self, body: schemas.ClientMetadata) -> HttpResponse:
        """Register an OAuth client"""
        client = clients.register(body, self.http_request.META.get("REMOTE_ADDR", ""))
        return JsonResponse(client.model_dump(exclude_none=True), status=201, headers={"Cache-Control": "no-store"})

    def invalid_code(self, refusal: Refusal) -> str:
        return "invalid_redirect_uri" if refusal.message.startswith("redirect_uris") else "invalid_client_metadata"


class OAuthTokenView(OAuthView):
    body_media_type = FORM

    @operation(schemas.OAuthTokens, documented_body=schemas.OAuthTokenRequest, writes=False)
    def post(self) -> HttpResponse:
        """Trade an OAuth code or refresh token for new tokens"""
        with transaction.atomic():
            return Server(self.http_request).create_token_response(self.http_request)


class RevocationView(OAuthView):
    body_media_type = FORM

    @operation(schemas.Revoked, documented_body=schemas.RevocationRequest, writes=False)
    def post(self) -> HttpResponse:
        """End the grant that an OAuth token belongs to"""
        return Server(self.http_request).create_endpoint_response(Revocation.ENDPOINT_NAME, self.http_request)
