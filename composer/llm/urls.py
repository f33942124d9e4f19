from django.urls import path

from composer.llm import views

urlpatterns = [
    path("root/model-catalog/models", views.ModelsView.as_view()),
    path("root/model-catalog/models/<uuid:model_id>", views.ModelView.as_view()),
    path("root/model-catalog/models/<uuid:model_id>/test", views.ModelTrialView.as_view()),
    path("root/model-catalog/job-models", views.PinsView.as_view()),
    path("root/model-catalog/job-models/<str:job>", views.PinView.as_view()),
    path("root/quotas", views.QuotasView.as_view()),
    path("root/usage", views.UsageView.as_view()),
]
