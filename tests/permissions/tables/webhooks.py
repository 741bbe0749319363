from tests.permissions.roles import ADMIN, AUDITOR, NOBODY, OVERSEERS

READERS = ADMIN | AUDITOR
ACTS = (
    "webhooks:replace_secret webhooks:remove webhooks:test webhooks:resend "
    "api:webhook-secret api:webhook-test api:webhook-resend api:delivery-resend"
)
TABLE = {
    **dict.fromkeys(
        ["webhooks:list", "webhooks:detail", "api:delivery-list", "api:delivery-detail"], (READERS, NOBODY)
    ),
    **dict.fromkeys(["webhooks:delivery", "api:webhook-list", "api:webhook-detail"], (READERS, ADMIN)),
    **dict.fromkeys(["webhooks:add", "webhooks:edit"], (ADMIN, ADMIN)),
    **dict.fromkeys(ACTS.split(), (NOBODY, ADMIN)),
    **dict.fromkeys(["api:erasedcase-list", "api:erasedcase-detail"], (OVERSEERS, NOBODY)),
}
