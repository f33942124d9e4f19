"""The classes that `REST_FRAMEWORK` names. DRF imports them while it defines `APIView`, so they import no view."""
