// The controls of the submission form. Each writes straight into the draft.

/** @import { Info } from "./types.js" */
/** @import { Attachment, Draft, Slot } from "./draft.js" */
/** @import { Child } from "./dom.js" */
import { button } from "./dialog.js";
import { h, keyed, update } from "./dom.js";
import { attachmentAt, saveDraft } from "./draft.js";
import { fileChooser, textInput } from "./fields.js";
import { pick } from "./picker.js";
import { uploadProgram } from "./transfers.js";
import { visibleName } from "./widgets.js";

/** @typedef {keyof Draft["text"]} TextKey */

const MOST_SUGGESTIONS = 8;

/** The controls for one kind of program. Choosing another makes a new form for the same draft. */
export class Form {
  /** @type {(() => void)[]} */
  #followers = [];

  /**
   * @param {Info} info
   * @param {Draft} draft
   * @param {() => void} rebuild Makes the new form, when a choice has changed which controls there are.
   */
  constructor(info, draft, rebuild) {
    this.info = info;
    this.draft = draft;
    this.rebuild = rebuild;
  }

  /** Brings the controls into line with the draft. */
  refresh() {
    for (const follow of this.#followers) follow();
  }

  /**
   * An element whose content follows the draft.
   * @param {string} className
   * @param {() => Child[]} draw
   */
  live(className, draw) {
    const element = h("div", className);
    this.#followers.push(() => update(element, ...draw()));
    return element;
  }

  /**
   * @param {TextKey} key
   * @param {string} value
   */
  set(key, value) {
    this.draft.text[key] = value;
    saveDraft(this.draft);
  }

  /**
   * @template {HTMLInputElement | HTMLTextAreaElement} C
   * @param {TextKey} key
   * @param {C} control
   */
  #bind(key, control) {
    control.oninput = () => this.set(key, control.value);
    this.#followers.push(() => {
      if (control.value !== this.draft.text[key]) control.value = this.draft.text[key];
    });
    return control;
  }

  /**
   * @param {TextKey} key
   * @param {string} [placeholder]
   */
  line(key, placeholder = "") {
    return this.#bind(key, textInput({ placeholder }));
  }

  /**
   * @param {TextKey} key
   * @param {string} placeholder
   */
  lines(key, placeholder) {
    return this.#bind(key, h("textarea", { placeholder, spellcheck: false, rows: 2 }));
  }

  /**
   * Buttons that fill in a field. They show only while it is empty.
   * @param {TextKey} key
   * @param {() => string[]} values
   */
  suggestions(key, values) {
    return this.live("suggestions", () => {
      const offered = this.draft.text[key] ? [] : values();
      const buttons = offered
        .slice(0, MOST_SUGGESTIONS)
        .map((value) => button(value, () => this.set(key, value), "small"));
      const more = offered.length > buttons.length && `and ${offered.length - buttons.length} more`;
      return [offered.length > 0 && "Use:", ...buttons, more];
    });
  }

  /**
   * A drop zone, a button that picks a file under a root, and the files that have been attached.
   * @param {Slot} slot
   * @param {string} label
   * @param {Partial<HTMLInputElement>} [properties]
   */
  attachments(slot, label, properties = {}) {
    const { info, draft } = this;
    /** @param {Attachment[]} attachments */
    const keep = (attachments) => {
      draft.attached[slot] = attachments;
      saveDraft(draft);
    };
    /**
     * What it replaces goes at once, so that an old version cannot run while the new one is on its way.
     * @param {Attachment} added
     */
    const attach = (added) => {
      const others = draft.attached[slot].filter(({ name }) => properties.multiple && name !== added.name);
      keep([...others, added]);
    };
    /** @param {File} file */
    const send = async (file) => {
      /** @type {Attachment} */
      const attachment = { name: file.name, path: null, isUploading: true };
      attach(attachment);
      Object.assign(attachment, { path: await uploadProgram(info, file), isUploading: false });
      saveDraft(draft);
    };
    const choose = async () => {
      const path = await pick(info, label, "file");
      if (path) attach(attachmentAt(path));
    };
    /** @param {Attachment} attachment */
    const chip = (attachment) => {
      const { name, path, isUploading } = attachment;
      const remove = button("×", () => keep(draft.attached[slot].filter((other) => other !== attachment)), "quiet");
      remove.ariaLabel = `Remove ${name}`;
      const state = !path && h("i", {}, isUploading ? " (uploading)" : " (not uploaded)");
      return keyed(name, h("span", { title: path ?? "" }, visibleName(name), state, remove));
    };
    const zone = fileChooser(`${label}: drop or upload`, "drop grow", properties, (files) => files.forEach(send));
    const chips = this.live("chips", () => draft.attached[slot].map(chip));
    const row = h("div", "toolbar", zone, button("Choose in Files", choose));
    return h("div", { className: "described", role: "group", ariaLabel: label }, row, chips);
  }
}
