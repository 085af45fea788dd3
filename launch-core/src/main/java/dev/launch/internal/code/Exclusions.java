package dev.launch.internal.code;

import dev.launch.internal.errors.Failures;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is left out of one folder. A {@code .launchignore} outranks our defaults, and those outrank
 * git's rules.
 *
 * @param repository the innermost one that holds the folder
 * @param readsGitignore false where all that is there was committed
 */
record Exclusions(
    List<IgnoreRule> git,
    List<IgnoreRule> launch,
    @Nullable Repository repository,
    boolean readsGitignore) {

  /** What it takes to send a file all the same. */
  enum Strength {
    /** That git tracks it, or any {@code !} rule of a {@code .launchignore}. */
    UNLESS_TRACKED,
    /** Any {@code !} rule of a {@code .launchignore}. */
    UNLESS_INCLUDED,
    /** A {@code !} rule that ends with its very name, so that {@code !src/**} sends no key. */
    UNLESS_NAMED
  }

  /** Why a file or folder is left out. */
  record Reason(String rule, Strength strength) {}

  private static final int MAX_FILE_BYTES = 1 << 20;

  /** A {@code .git} is among them, since the URL of a remote may hold a token. */
  private static final List<IgnoreRule> CREDENTIALS =
      defaults(
          """
          .env .env.* *.env .envrc !.env.example !example.env
          .ssh/ id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk .gnupg/
          .git .netrc _netrc .git-credentials .pypirc .npmrc .pgpass .vault-token
          .aws/ .s3cfg .boto .azure/ **/.config/gcloud/ application_default_credentials.json
          .kube/ kubeconfig !kubeconfig/ **/.docker/config.json .dockercfg **/.config/gh/hosts.yml
          **/.huggingface/token **/huggingface/token **/huggingface/stored_tokens
          kaggle.json .comet.config **/.streamlit/secrets.toml
          """);

  private static final List<IgnoreRule> NEVER_SOURCE =
      defaults(".hg/ .svn/ __pycache__/ *.pyc .ipynb_checkpoints/ .DS_Store");

  /** Names that a project's own folder may have too. */
  private static final List<IgnoreRule> USUALLY_GENERATED =
      defaults(".venv/ venv/ .cache/ .*_cache/ .tox/ .nox/ node_modules/");

  private static List<IgnoreRule> defaults(String patterns) {
    return IgnoreRule.parse(patterns.replace(' ', '\n'), "the defaults", List.of());
  }

  static Exclusions none(boolean readsGitignore) {
    return new Exclusions(List.of(), List.of(), null, readsGitignore);
  }

  /** Returns these with the rules of a folder's own files. */
  Exclusions within(Path folder, List<String> path, String shown) throws IOException {
    Exclusions ofGit = withGitRules(folder, path, shown);
    return new Exclusions(
        ofGit.git,
        with(launch, folder.resolve(".launchignore"), shown + ".launchignore", path),
        ofGit.repository,
        readsGitignore);
  }

  /** Returns these with a folder's git rules. Outer ones stop at a nested repository. */
  Exclusions withGitRules(Path folder, List<String> path, String shown) throws IOException {
    Repository nested = Repository.at(folder, path.size());
    List<IgnoreRule> rules = git;
    if (readsGitignore) {
      if (nested != null) {
        rules = with(List.of(), nested.excludeFile(), shown + ".git/info/exclude", path);
      }
      rules = with(rules, folder.resolve(".gitignore"), shown + ".gitignore", path);
    }
    return new Exclusions(rules, launch, nested != null ? nested : repository, readsGitignore);
  }

  /** Returns the rules for what lies behind a link, where git never looks. */
  Exclusions behindLink() {
    return new Exclusions(List.of(), launch, null, false);
  }

  private static List<IgnoreRule> with(
      List<IgnoreRule> outer, Path file, String shown, List<String> path) throws IOException {
    return Files.isRegularFile(file)
        ? Stream.concat(outer.stream(), IgnoreRule.parse(read(file, shown), shown, path).stream())
            .toList()
        : outer;
  }

  /** Refuses another encoding, since its rules would match the wrong files or none. */
  private static String read(Path file, String shown) throws IOException {
    if (Files.size(file) > MAX_FILE_BYTES) {
      throw Failures.invalid(shown + " is larger than the limit of 1 MiB");
    }
    String notUtf8 = shown + " is not UTF-8 text. Save it as UTF-8";
    try {
      String text = Files.readString(file);
      if (text.indexOf(0) >= 0) {
        throw Failures.invalid(notUtf8);
      }
      return text;
    } catch (CharacterCodingException e) {
      throw Failures.invalid(notUtf8);
    }
  }

  /**
   * Returns why the entry is left out, or null if it is sent.
   *
   * @param inherited why its folder is left out, or null
   */
  @Nullable Reason reason(
      Path entry, List<String> path, boolean isFolder, @Nullable Reason inherited) {
    Reason credential =
        inherited != null && inherited.strength() == Strength.UNLESS_NAMED
            ? inherited
            : excluded(CREDENTIALS, path, isFolder, Strength.UNLESS_NAMED);
    IgnoreRule own = IgnoreRule.deciding(launch, path, isFolder);
    if (own != null && own.includes()) {
      return own.endsWithPlainName() ? null : credential;
    }
    if (credential != null) {
      return credential;
    }
    if (own != null) {
      return new Reason(own.source(), Strength.UNLESS_INCLUDED);
    }
    if (inherited != null && inherited.strength() == Strength.UNLESS_INCLUDED) {
      return inherited;
    }
    if (isFolder && isVirtualEnvironment(entry)) {
      return new Reason("the defaults (a virtual environment)", Strength.UNLESS_INCLUDED);
    }
    Reason reason = excluded(NEVER_SOURCE, path, isFolder, Strength.UNLESS_INCLUDED);
    // An ignored folder keeps its reason even if it has tracked files, so the others stay out.
    return reason != null || (!isFolder && isTracked(path))
        ? reason
        : reasonIfUntracked(path, isFolder, inherited);
  }

  private @Nullable Reason reasonIfUntracked(
      List<String> path, boolean isFolder, @Nullable Reason inherited) {
    if (inherited != null) {
      return inherited;
    }
    Reason usual = excluded(USUALLY_GENERATED, path, isFolder, Strength.UNLESS_TRACKED);
    return usual != null ? usual : excluded(git, path, isFolder, Strength.UNLESS_TRACKED);
  }

  private static boolean isVirtualEnvironment(Path folder) {
    return Files.exists(folder.resolve("pyvenv.cfg")) || Files.exists(folder.resolve("conda-meta"));
  }

  private static @Nullable Reason excluded(
      List<IgnoreRule> rules, List<String> path, boolean isFolder, Strength strength) {
    IgnoreRule rule = IgnoreRule.deciding(rules, path, isFolder);
    return rule == null || rule.includes() ? null : new Reason(rule.source(), strength);
  }

  boolean isTracked(List<String> path) {
    return repository != null && repository.tracks(path);
  }

  /** Returns whether git has the file as executable. */
  boolean isTrackedAsExecutable(List<String> path) {
    return repository != null && repository.isExecutable(path);
  }

  /** Returns whether a folder that is left out holds something that is sent all the same. */
  boolean mustEnter(List<String> folder, Reason reason) {
    return (reason.strength() == Strength.UNLESS_TRACKED && isTracked(folder))
        || launch.stream().anyMatch(rule -> rule.includesWithin(folder));
  }
}
