// Keeps what is painted up to date, and sends what a person asks for.

class Session {
  /**
   * @param {Host} host
   * @param {() => void} paint
   */
  constructor(host, paint) {
    this.host = host;
    this.paint = paint;
    this.server = new Server(host);
    /** @type {Ui} */
    this.ui = { view: host.snapshot, isLive: !host.snapshot, search: "", fits: false, rows: rowsAtOnce, room: { width: 0, height: 0 } };
    /** @type {Choice | undefined} the one whose detail is being read */
    this.loading = undefined;
    this.isReloadOwed = false;
  }

  async follow() {
    const { ui } = this;
    while (ui.isLive && !this.server.ending.signal.aborted) {
      // A browser has only six connections for all the tabs of one address.
      if (document.hidden && ui.view) {
        await sleep(200);
        continue;
      }
      try {
        /** @type {View | undefined} */
        const view = await this.server.get("view", { after: ui.lost ? "" : (ui.view?.version ?? "") });
        if (!view) continue;
        ui.view = view;
        ui.lost = undefined;
        void this.loadDetail();
      } catch (error) {
        ui.lost = messageOf(error);
      }
      this.paint();
      await sleep(ui.lost ? 1000 : 200);
    }
  }

  /** @param {string | undefined} id */
  choose(id) {
    this.ui.choice = id === undefined ? undefined : { id, reason: "" };
    void this.loadDetail();
  }

  /** Has one request under way at a time, so that answers come in order. */
  async loadDetail() {
    const { choice, view, isLive } = this.ui;
    if (!choice || !isLive || view?.graph?.boxes.some((box) => box.id === choice.id && box.isJoin)) return;
    this.isReloadOwed = this.loading === choice;
    if (this.isReloadOwed) return;
    this.loading = choice;
    try {
      choice.detail = await this.server.get("app", { id: choice.id });
      choice.failure = undefined;
    } catch (error) {
      choice.detail = undefined;
      choice.failure = this.ui.lost ? undefined : messageOf(error);
    }
    if (this.loading !== choice) return;
    this.loading = undefined;
    if (choice.detail) this.showOffer(choice, offerToShow(choice));
    this.paint();
    if (this.isReloadOwed) await this.loadDetail();
  }

  /**
   * @param {Choice} choice
   * @param {number | undefined} release
   */
  showOffer(choice, release) {
    // A reason and a reply are for one release.
    if (choice.release !== undefined && choice.release !== release) {
      choice.reason = "";
      choice.reply = undefined;
    }
    choice.release = release;
    const offer = choice.detail?.offers?.find((other) => other.release === release);
    const key = JSON.stringify(offer);
    if (!offer || choice.reading?.key === key) return;
    // What was read of the same revisions stays until the new reading is there.
    const kept = choice.reading?.release === offer.release ? choice.reading : {};
    choice.reading = { ...kept, key, release: offer.release };
    void this.read(choice.id, offer, choice.reading);
  }

  /**
   * @param {string} id
   * @param {Offer} offer
   * @param {Reading} reading
   */
  async read(id, { release, revisions }, reading) {
    /** @type {Review | undefined} */
    let review;
    try {
      review = await this.server.get("review", { id, release: String(release) });
      reading.lines = review?.lines;
    } catch (error) {
      reading.lines = [{ tone: "gap", text: `The review is not shown: ${messageOf(error)}` }];
    }
    if (this.host.diff) reading.diff ??= [{ tone: "gap", text: "Comparing the manifests…" }];
    this.paint();
    try {
      reading.diff = await this.host.diff?.(id, { release, revisions, review: review?.whole });
    } catch (error) {
      reading.diff = [{ tone: "gap", text: `How the manifests differ is not shown: ${messageOf(error)}` }];
    }
    this.paint();
  }

  /**
   * @param {Choice} choice
   * @param {string} verb
   * @param {Target} target
   */
  async act(choice, verb, target) {
    choice.isSending = true;
    choice.reply = undefined;
    try {
      choice.reply = await this.server.post(verb, { app: choice.id, ...target, reason: choice.reason });
    } catch (error) {
      choice.reply = { message: messageOf(error), isRefusal: true };
    }
    choice.isSending = false;
    this.paint();
  }
}

/**
 * A newer release never takes the place of the one that a person is reading, even after a moment with none on offer.
 * @param {Choice} choice
 */
function offerToShow({ detail, release }) {
  const offers = detail?.offers ?? [];
  return release ?? (offers.find((offer) => offer.isAtGate) ?? offers.at(-1))?.release;
}
