/* Installed as bin/python of a test environment. Asks server.py to run this command line in a fork, forwards
 * signals to that fork and exits with its status. Executes the real interpreter if the server declines or is absent.
 *
 * This is C because a Python client would need 12 ms to start, once for each command, hook and test run.
 * environments.py defines SOCKET_NAME and INTERPRETER.
 */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int fork_pid;

static void forward_signal(int signal_number) { kill(fork_pid, signal_number); }

/* Returns a connection on which stdin, stdout and stderr were sent, or -1. The server reads the rest from /proc. */
static int send_request(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "\0" SOCKET_NAME};
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(connection, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + sizeof SOCKET_NAME))
        return -1;

    int streams[] = {0, 1, 2};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof streams)] = {0};
    struct iovec payload = {"r", 1};
    struct msghdr message = {
        .msg_iov = &payload, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof streams);
    memcpy(CMSG_DATA(header), streams, sizeof streams);
    return sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? -1 : connection;
}

static int receive_integer(int connection, int *value) {
    ssize_t byte_count;
    do
        byte_count = recv(connection, value, sizeof *value, 0);
    while (byte_count < 0 && errno == EINTR);
    return byte_count == sizeof *value;
}

int main(int argc, char **argv) {
    int connection = argc > 1 ? send_request() : -1;
    if (connection < 0 || !receive_integer(connection, &fork_pid) || fork_pid <= 0) {
        /* Python derives sys.executable and sys.prefix from argv[0], so both are the same as in a fork. */
        execv(INTERPRETER, argv);
        perror(INTERPRETER);
        return 127;
    }

    /* `tdd` reports other processes whose working directory is in the project, and this one must not be among them. */
    if (chdir("/"))
        perror("chdir");
    int forwarded_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t index = 0; index < sizeof forwarded_signals / sizeof *forwarded_signals; index++)
        signal(forwarded_signals[index], forward_signal);

    int wait_status;
    if (!receive_integer(connection, &wait_status)) {
        fputs("the fork server exited before the command did\n", stderr);
        return 125;
    }
    if (WIFSIGNALED(wait_status)) {
        signal(WTERMSIG(wait_status), SIG_DFL);
        raise(WTERMSIG(wait_status));
    }
    return WEXITSTATUS(wait_status);
}
