from django.urls import path

from composer.llm import api

urlpatterns = [
    path("root/model-catalog/models", api.ModelsView.as_view()),
    path("root/model-catalog/models/<uuid:model_id>", api.ModelView.as_view()),
    path("root/model-catalog/models/<uuid:model_id>/test", api.ModelTrialView.as_view()),
    path("root/model-catalog/job-models", api.PinsView.as_view()),
    path("root/model-catalog/job-models/<str:job>", api.PinView.as_view()),
    path("root/quotas", api.QuotasView.as_view()),
    path("root/usage", api.UsageView.as_view()),
]
