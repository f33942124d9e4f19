from datetime import timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from chatrooms.core.accounts.api_keys import create_api_key
from chatrooms.core.models import ApiKey, Company
from chatrooms.identity.expiring_keys import warn_owners


def test_a_keys_owner_is_warned_once_in_its_last_week(cast, signed_in):
    Company.objects.filter(id=cast.room.company_id).update(time_zone="Asia/Taipei")
    now, day = timezone.now(), timedelta(days=1)
    keys = {
        "Web shop": {"expires_at": now + 6 * day},
        "Later": {"expires_at": now + 8 * day},
        "Over": {"expires_at": now - day},
        "Lasting": {},
        "Revoked": {"expires_at": now + day, "revoked_at": now},
        "Brief": {"expires_at": now + day, "created_at": now - day},
    }
    for name, fields in keys.items():
        key, _secret = create_api_key(cast.member.user, name)
        ApiKey.objects.filter(id=key.id).update(**{"created_at": now - 30 * day} | fields)

    warn_owners()
    warn_owners()

    ends = f"{(now + 6 * day).astimezone(ZoneInfo('Asia/Taipei')):%Y-%m-%d %H:%M}"
    [told] = cast.member.user.notifications.all()
    assert told.message.startswith(f"Your API key “Web shop” expires at {ends}.")
    browser = signed_in(cast.member)
    assert told.message in browser.get("/inbox").text
    assert f"Expires {ends}" in browser.get(told.data["url"]).text
