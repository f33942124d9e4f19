from uuid import UUID

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import Listing, Paging, RootView, operation
from composer.llm import catalog, quotas
from composer.llm.calls.trial import try_model
from composer.llm.models import CatalogModel, JobPin, Usage
from composer.llm.schemas import (
    ModelOut,
    ModelSettingsSpec,
    ModelSpec,
    PinOut,
    PinSpec,
    QuotaOut,
    QuotaSpec,
    TrialOut,
    UsageOut,
    UsageQuery,
)


def _entry(model_id: UUID) -> CatalogModel:
    entry = CatalogModel.objects.filter(id=model_id).first()
    if entry is None:
        raise NOT_FOUND("The model catalog has no such model.")
    return entry


def _shown(entry: CatalogModel) -> ModelOut:
    return ModelOut(
        id=entry.id,
        name=entry.name,
        provider=entry.provider,
        model=entry.model,
        base_url=entry.base_url or None,
        has_api_key=bool(entry.sealed_api_key),
        enabled=entry.enabled,
        api=entry.api or None,
        timeout_seconds=entry.timeout_seconds,
        context_tokens=entry.context_tokens,
    )


class ModelsView(RootView):
    @operation(Listing[ModelOut])
    def get(self) -> Listing[ModelOut]:
        """List the model catalog."""
        return Listing(items=[_shown(entry) for entry in CatalogModel.objects.all()])

    @operation(ModelOut, status=201)
    def post(self, body: ModelSpec) -> ModelOut:
        """Add a model to the catalog."""
        catalog.require_new_name(body.name)
        return _shown(catalog.save_model(**body.model_dump()))


class ModelView(RootView):
    @operation(ModelOut)
    def put(self, model_id: UUID, body: ModelSettingsSpec) -> ModelOut:
        """Replace a model's settings. Without `api_key` the stored key stays."""
        return _shown(catalog.save_model(_entry(model_id).name, **body.model_dump()))

    @operation()
    def delete(self, model_id: UUID) -> None:
        """Remove a model that no job is pinned to."""
        catalog.delete_model(_entry(model_id).name)


class ModelTrialView(RootView):
    @operation(TrialOut)
    def post(self, model_id: UUID) -> TrialOut:
        """Send a model a long prompt, and report whether it called a tool twice and read all of it."""
        return try_model(_entry(model_id))


class PinsView(RootView):
    @operation(Listing[PinOut])
    def get(self) -> Listing[PinOut]:
        """List each job with its pinned model."""
        pins = dict(JobPin.objects.values_list("job", "model__name"))
        return Listing(items=[PinOut(job=job, model=pins.get(job)) for job in catalog.JOBS])


class PinView(RootView):
    @operation(PinOut)
    def put(self, job: str, body: PinSpec) -> PinOut:
        """Pin a model for a job."""
        return PinOut(job=job, model=catalog.pin_model(job, body.model).model.name)

    @operation()
    def delete(self, job: str) -> None:
        """Leave a job without a model."""
        catalog.unpin_model(job)


class QuotasView(RootView):
    @operation(Listing[QuotaOut])
    def get(self, query: Paging) -> Listing[QuotaOut]:
        """List the quotas with this month's usage."""
        return page_of(quotas.quotas_with_usage(), query, QuotaOut.of, order="id")

    @operation(QuotaSpec)
    def put(self, body: QuotaSpec) -> QuotaSpec:
        """Set or remove a monthly token quota."""
        quotas.set_quota(**body.model_dump())
        return body


class UsageView(RootView):
    @operation(Listing[UsageOut])
    def get(self, query: UsageQuery) -> Listing[UsageOut]:
        """List a month's token usage for one kind of scope."""
        month = (query.month or quotas.this_month()).replace(day=1)
        rows = Usage.objects.filter(scope=query.scope, month=month)
        if query.scope_id:
            rows = rows.filter(scope_id=query.scope_id)
        return page_of(rows, query, UsageOut.of, order="id")
