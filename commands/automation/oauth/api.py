"""The routes that a client calls. None takes a session, and their errors have OAuth's shape."""

import re
from uuid import UUID

from authlib.common.security import is_secure_transport
from authlib.oauth2.rfc6749 import InsecureTransportError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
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
from commands.automation.oauth.server import AUTH_METHODS, Revocation, Server, given_in

# RFC 6749 allows an error's description only printable ASCII, with no double quote or backslash.
_NOT_IN_DESCRIPTION = re.compile(r"[^ !#-\[\]-~]")


class OAuthView(OpenToAnyOrigin, PublicView):
    protocol_error_shape = schemas.OAuthError

    def initial(self, request: Request, *args: object, **kwargs: object) -> None:
        super().initial(request, *args, **kwargs)
        # Django refuses a Host that is not ours, which the documents would otherwise repeat.
        self.http_request.get_host()

    def refuse(self, refusal: Refusal) -> Response:
        is_invalid = refusal.kind is INVALID_REQUEST
        error = self.invalid_code(refusal) if is_invalid else refusal.code
        description = _NOT_IN_DESCRIPTION.sub("?", refusal.message)
        return Response({"error": error, "error_description": description}, 400 if is_invalid else refusal.status)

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
        if not is_secure_transport(self.http_request.build_absolute_uri()):
            return JsonResponse(dict(InsecureTransportError().get_body()), status=400)
        client = clients.register(body, self.http_request.META.get("REMOTE_ADDR", ""))
        return JsonResponse(client.model_dump(exclude_none=True), status=201, headers={"Cache-Control": "no-store"})

    def invalid_code(self, refusal: Refusal) -> str:
        return "invalid_redirect_uri" if refusal.message.startswith("redirect_uris") else "invalid_client_metadata"


class FormView(OAuthView):
    body_media_type = "application/x-www-form-urlencoded"

    def request_with(self, required: str) -> HttpRequest:
        """Authlib would also read the query, and would pick one of two values or of two credentials."""
        request, form = self.http_request, given_in(self.http_request.POST)
        for name in schemas.FORM_FIELDS - {"resource"}:
            if len(form.getlist(name)) > 1:
                raise INVALID_REQUEST(f"Multiple '{name}' in request.")
        if required not in form:
            raise INVALID_REQUEST(f"Missing '{required}' in the body, which must be {self.body_media_type}.")
        if "client_secret" in form and request.headers.get("Authorization", "").lower().startswith("basic "):
            raise INVALID_REQUEST("Send the client's secret in the Authorization header or in the body, not in both.")
        request.GET, request.POST = QueryDict(), form  # type: ignore[assignment]
        return request


class OAuthTokenView(FormView):
    @operation(schemas.OAuthTokens, documented_body=schemas.OAuthTokenRequest, writes=False)
    def post(self) -> HttpResponse:
        """Trade an OAuth code or refresh token for new tokens"""
        request = self.request_with("grant_type")
        with transaction.atomic():
            return Server(request).create_token_response(request)


class RevocationView(FormView):
    @operation(schemas.Revoked, documented_body=schemas.RevocationRequest, writes=False)
    def post(self) -> HttpResponse:
        """End the grant that an OAuth token belongs to"""
        request = self.request_with("token")
        return Server(request).create_endpoint_response(Revocation.ENDPOINT_NAME, request)
