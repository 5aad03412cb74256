package poolchaos.reader;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.DriverManager;
import org.json.JSONArray;
import org.json.JSONObject;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Starts Spring Boot, 1.5 or later, on an application's configuration but with none of its beans,
 * and tells what came of it. harness/project/config_reader.hpp has the request and the answer.
 */
public final class Main {
  /** Spring Boot 1.5 passes over one that is not public. */
  @EnableAutoConfiguration
  public static class Root {}

  private Main() {}

  /** Takes the files of the request and of the answer. */
  public static void main(String[] files) throws Exception {
    JSONObject request = new JSONObject(new String(Files.readAllBytes(Paths.get(files[0])), UTF_8));
    JSONObject answer = new JSONObject();
    try {
      DriverManager.registerDriver(new NoDatabase());
      answer = request.has("set") ? ofApplication(request) : Declared.answer(request);
    } catch (Exception | LinkageError failure) {
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        answer.append("failure", cause.toString());
      }
    }
    Files.write(Paths.get(files[1]), answer.toString().getBytes(UTF_8));
    Runtime.getRuntime().halt(0); // Pools have threads of their own.
  }

  private static JSONObject ofApplication(JSONObject request) throws Exception {
    ConfigurableApplicationContext context = start(request);
    return new JSONObject()
        .put("profiles", new JSONArray(context.getEnvironment().getActiveProfiles()))
        .put("properties", Keys.describe(context, request.getJSONArray("keys")))
        .put(
            "pools",
            new Pools(request.getJSONArray("classes"))
                .describe(context, request.getJSONObject("bind")));
  }

  private static ConfigurableApplicationContext start(JSONObject request) throws Exception {
    OnlyDataSources.wanted = request.getJSONArray("configurations").toList();
    Constructor<SpringApplication> constructor;
    try {
      constructor = SpringApplication.class.getConstructor(Class[].class);
    } catch (NoSuchMethodException beforeBoot2) {
      constructor = SpringApplication.class.getConstructor(Object[].class);
    }
    SpringApplication application = constructor.newInstance((Object) new Class<?>[] {Root.class});
    application.addInitializers(
        context -> Keys.remove(context.getEnvironment(), request.getJSONArray("without").toList()));
    JSONObject set = request.getJSONObject("set");
    return application.run(
        set.keySet().stream()
            .map(key -> "--" + key + (set.getString(key).isEmpty() ? "" : "=" + set.getString(key)))
            .toArray(String[]::new));
  }
}
