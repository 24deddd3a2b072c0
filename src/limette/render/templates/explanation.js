// Serves every explanation in the document. Only whole lines may be comments.
(() => {})();
