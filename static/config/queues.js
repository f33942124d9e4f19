// django-rq's lists call a jQuery plugin for their select-all box, which Django no longer has.
if (window.django?.jQuery) {
  django.jQuery.fn.actions = function () {
    document.getElementById("action-toggle")?.addEventListener("change", ({ target }) => this.prop("checked", target.checked));
  };
}
