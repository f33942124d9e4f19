// Behaviour that every page shares. Each module listens on the document, so swapped-in markup just works.
import "./clicks.js";
import "./dialogs.js";
import "./forms.js";
import "./jump.js";
import "./menus.js";
import "./picker.js";
import "./redrawing.js";
import "./requests.js";
import "./shell.js";
import "./source.js";
import "./tabs.js";
import "./toasts.js";
